//! Each function is the first task, G1, of one scenario. Where an order of events is the lesson, it
//! is forced and not left to luck.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{hint, os, thread};

use netpoller::net::UnixStream;
use netpoller::sync::channel;
use netpoller::{Monitor, blocking, scope, spawn, yield_now};

pub fn read() -> io::Result<()> {
    let (mut stream, mut peer) = connected_pair()?;
    let runtime = Monitor::current()?;
    thread::spawn(move || {
        until_a_task_reads(&runtime);
        peer.write_all(b"hello")
    });
    stream.read_exact(&mut [0; 5])
}

pub fn deadline() -> io::Result<()> {
    let (mut stream, _silent_peer) = connected_pair()?;
    stream.set_read_deadline(Some(Instant::now() + Duration::from_millis(200)))?;
    let error = stream.read_exact(&mut [0; 5]).expect_err("the peer sends nothing");
    assert_eq!(error.kind(), ErrorKind::TimedOut);
    Ok(())
}

pub fn steal() -> io::Result<()> {
    // The flags are Relaxed, here and below, since they guard no other memory.
    let one_has_run = AtomicBool::new(false);
    scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                one_has_run.store(true, Relaxed);
                compute_for(Duration::from_millis(1));
            });
        }
        // G1 keeps its processor busy, so only a thief can end this.
        spin_until(&one_has_run);
    });
    Ok(())
}

pub fn ping_pong() -> io::Result<()> {
    let (ping, pings) = channel(1);
    let (pong, pongs) = channel(1);
    let bystander = spawn(|| ());
    spawn(move || pings.iter().try_for_each(|ball: u32| pong.send(ball)));
    for ball in 0..2 {
        ping.send(ball).map_err(io::Error::other)?;
        pongs.recv().map_err(io::Error::other)?;
    }
    drop(ping);
    bystander.join().map_err(|_| io::Error::other("the bystander panicked"))
}

pub fn hand_off() -> io::Result<()> {
    let (mut stream, mut peer) = connected_pair()?;
    spawn(move || {
        stream.read_exact(&mut [0])?;
        stream.write_all(b"!")
    });
    yield_now();
    // `peer` is a std socket, so its read blocks the thread, until G2 has had the processor.
    blocking(|| {
        peer.write_all(b"?")?;
        peer.read_exact(&mut [0])?;
        thread::sleep(Duration::from_millis(2));
        Ok(())
    })
}

pub fn hog() -> io::Result<()> {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    spawn(|| HAS_RUN.store(true, Relaxed));
    spin_until(&HAS_RUN);
    compute_for(Duration::from_millis(2));
    netpoller::sleep(Duration::ZERO); // the first safe point since the spawn
    Ok(())
}

/// One end for a task, and one that blocks.
fn connected_pair() -> io::Result<(UnixStream, os::unix::net::UnixStream)> {
    let (ours, theirs) = os::unix::net::UnixStream::pair()?;
    Ok((UnixStream::from_std(ours)?, theirs))
}

fn until_a_task_reads(runtime: &Monitor) {
    while !runtime.dump().contains("a socket to read") {
        thread::sleep(Duration::from_millis(1));
    }
    // Time for its worker to fall asleep, which makes the better story.
    thread::sleep(Duration::from_millis(5));
}

fn spin_until(flag: &AtomicBool) {
    while !flag.load(Relaxed) {
        hint::spin_loop();
    }
}

fn compute_for(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {
        hint::spin_loop();
    }
}
