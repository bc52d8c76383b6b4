//! After a TCP read that does not fill its buffer, the next goes straight to waiting. That is right
//! only if the read stopped for want of data. Here it stops for each of the other reasons, and the
//! edge that announced them has been used up. `isolated::system_calls` shows what the shortcut saves.

use std::io::ErrorKind::{ConnectionReset, NotConnected, TimedOut};
use std::io::{Read, Write};
use std::net::Shutdown;
use std::time::Instant;

use netpoller::net::TcpStream;
use netpoller::{sleep, spawn};
use socket2::SockRef;

use crate::support::*;

/// Lets `peer` do everything before the first read, and passes on the socket that is to be read.
/// It does so twice: with the poller's event fetched before that read, and with it still to come.
fn after_the_peer_has(act: fn(TcpStream) -> Option<TcpStream>, check: fn(TcpStream)) {
    for event_is_fetched in [true, false] {
        run(in_order(), || {
            let (stream, peer) = tcp_pair();
            sleep(ms(1));
            let _peer = act(peer);
            // This sleep keeps the only worker away from the poller.
            std::thread::sleep(ms(5));
            await_event(&stream, libc::POLLIN);
            if event_is_fetched {
                sleep(ms(2));
            }
            check(stream);
        });
    }
}

fn one_read(mut stream: &TcpStream) -> std::io::Result<Vec<u8>> {
    let mut buffer = [0; 100];
    stream.read(&mut buffer).map(|count| buffer[..count].to_vec())
}

#[test]
fn data_and_a_fin_together() {
    after_the_peer_has(
        |mut peer| {
            peer.write_all(b"abc").unwrap();
            peer.shutdown(Shutdown::Write).unwrap();
            Some(peer)
        },
        |stream| {
            assert_eq!(one_read(&stream).unwrap(), b"abc");
            assert_eq!(one_read(&stream).unwrap(), b"");
        },
    );
}

#[test]
fn data_and_a_reset_together() {
    after_the_peer_has(
        |mut peer| {
            peer.write_all(b"abc").unwrap();
            reset(peer);
            None
        },
        // Whether the data survives the reset is the kernel's affair.
        |stream| {
            let error = (0..2).find_map(|_| one_read(&stream).err());
            assert_eq!(error.unwrap().kind(), ConnectionReset);
        },
    );
}

#[test]
fn data_on_both_sides_of_an_urgent_byte() {
    after_the_peer_has(
        |mut peer| {
            peer.write_all(b"abc").unwrap();
            SockRef::from(&peer).send_out_of_band(b"!").unwrap();
            peer.write_all(b"def").unwrap();
            Some(peer)
        },
        |stream| {
            assert_eq!(one_read(&stream).unwrap(), b"abc");
            assert_eq!(one_read(&stream).unwrap(), b"def");
        },
    );
}

#[test]
fn data_that_exactly_fills_the_buffer_with_more_behind_it() {
    after_the_peer_has(
        |mut peer| {
            peer.write_all(&[7; 201]).unwrap();
            Some(peer)
        },
        |stream| assert_eq!([(); 3].map(|()| one_read(&stream).unwrap().len()), [100, 100, 1]),
    );
}

#[test]
fn the_wait_that_follows_ends_as_any_other_does() {
    fn after_a_short_read() -> (TcpStream, TcpStream) {
        let (stream, mut peer) = tcp_pair();
        peer.write_all(b"abc").unwrap();
        sleep(ms(2));
        assert_eq!(one_read(&stream).unwrap(), b"abc");
        (stream, peer)
    }
    run(in_order(), || {
        let (stream, mut peer) = after_a_short_read();
        peer.write_all(b"def").unwrap();
        sleep(ms(2));
        assert_eq!(one_read(&stream).unwrap(), b"def");
        stream.shutdown(Shutdown::Read).unwrap();
        assert_eq!(one_read(&stream).unwrap(), b"");

        let (stream, _peer) = after_a_short_read();
        stream.close().unwrap();
        assert_eq!(kind(one_read(&stream)), NotConnected);

        let (stream, _peer) = after_a_short_read();
        stream.set_read_deadline(Some(Instant::now())).unwrap();
        assert_eq!(kind(one_read(&stream)), TimedOut);

        let (stream, _peer) = after_a_short_read();
        stream.set_read_timeout(Some(ms(5))).unwrap();
        assert_eq!(kind(one_read(&stream)), TimedOut);
    });
}

#[test]
fn a_fin_that_races_with_the_read_is_never_missed() {
    run(procs(4).without_sysmon(), || {
        for _ in 0..300 {
            let (stream, mut peer) = tcp_pair();
            spawn(move || peer.write_all(b"abc"));
            assert_eq!(one_read(&stream).unwrap(), b"abc");
            assert_eq!(one_read(&stream).unwrap(), b"");
        }
    });
}
