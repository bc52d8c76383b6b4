//! The checks for exercise 8.4. Each opens and closes a few sockets on your runtime.

use std::io::{Read, Write};
use std::net;

use ch08_park_unpark::net::TcpStream;
use ch08_park_unpark::{run, spawn, yield_now};
use exercise_kit::{Result, socket_pair, watched};

/// Sockets that only arrive were never affected.
#[test]
fn each_socket_hears_its_own_peer() -> Result<()> {
    as_a_task(|| [open()?, open()?, open()?].into_iter().try_for_each(hears))
}

/// A and B are opened, A is closed, and C is opened and closed. Then a task waits to read from B, and
/// a byte arrives for it.
#[test]
fn a_socket_still_hears_after_others_come_and_go() -> Result<()> {
    as_a_task(|| {
        let (a, b) = (open()?, open()?);
        drop(a);
        drop(open()?);
        hears(b)
    })
}

/// A and B are opened, A is closed, and C is opened. One task waits on C and another on B, and the
/// byte that arrives for B must wake B's.
#[test]
fn a_newcomer_waits_beside_an_old_socket() -> Result<()> {
    as_a_task(|| {
        let (a, b) = (open()?, open()?);
        drop(a);
        let (_silent_peer, c) = open()?;
        spawn(move || drop((&c).read(&mut [0])));
        yield_now();
        hears(b)
    })
}

/// A socket on the runtime, after its peer.
fn open() -> Result<(net::TcpStream, TcpStream)> {
    let (peer, socket) = socket_pair()?;
    Ok((peer, TcpStream::from_std(socket)?))
}

/// The writer runs only once this task has parked, so it takes an event to end the read.
fn hears((mut peer, socket): (net::TcpStream, TcpStream)) -> Result<()> {
    spawn(move || peer.write_all(b"!").unwrap());
    Ok((&socket).read_exact(&mut [0])?)
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    watched(move || run(check)?)
}
