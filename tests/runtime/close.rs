//! `close`, under those who are using the socket.

use std::io::ErrorKind::{NotConnected, TimedOut};
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Instant;

use netpoller::net::{TcpStream, UdpSocket, UnixStream};
use netpoller::{sleep, spawn, stats};
use nix::fcntl::{FcntlArg, fcntl};

use crate::support::*;

#[test]
fn it_fails_parked_reads_and_writes_and_those_queued_behind_them() {
    run(in_order(), || {
        let (stream, _peer) = tcp_pair();
        let clones = || [(); 3].map(|()| stream.try_clone().unwrap());
        let readers = clones().map(|end| parked(move || kind(read_byte(end))));
        let writers = clones().map(|mut end| parked(move || kind(end.write_all(&vec![0; FLOOD]))));
        stream.close().unwrap();
        assert_eq!(join_all(readers), [NotConnected; 3]);
        assert_eq!(join_all(writers), [NotConnected; 3]);
    });
}

#[test]
fn it_reaches_udp_and_unix_sockets() {
    run(in_order(), || {
        let (udp, (unix, _peer)) =
            (UdpSocket::bind(LOOPBACK).unwrap(), UnixStream::pair().unwrap());
        let (its_udp, its_unix) = (udp.try_clone().unwrap(), unix.try_clone().unwrap());
        let readers = [
            parked(move || kind(its_udp.recv_from(&mut [0]))),
            parked(move || kind(read_byte(its_unix))),
        ];
        udp.close().unwrap();
        unix.close().unwrap();
        assert_eq!(join_all(readers), [NotConnected; 2]);
    });
}

#[test]
fn the_peer_sees_the_end_while_the_handle_lives() {
    run(in_order(), || {
        let (mut stream, peer) = tcp_pair();
        let reader = parked(move || read_all(peer).unwrap());
        stream.write_all(b"last words").unwrap();
        stream.close().unwrap();
        assert_eq!(reader.join().unwrap(), b"last words");
    });
}

#[test]
fn every_later_call_says_that_it_was_closed() {
    run(in_order(), || {
        let (mut stream, _peer) = tcp_pair();
        // A close outranks a deadline.
        stream.set_deadline(Some(Instant::now())).unwrap();
        assert_eq!(kind(stream.read(&mut [0])), TimedOut);
        stream.close().unwrap();
        let errors = [
            stream.close().unwrap_err(),
            stream.read(&mut [0]).unwrap_err(),
            stream.read(&mut []).unwrap_err(),
            stream.write(&[0]).unwrap_err(),
            stream.peek(&mut [0]).unwrap_err(),
            stream.local_addr().unwrap_err(),
            stream.set_nodelay(true).unwrap_err(),
            stream.set_deadline(None).unwrap_err(),
            stream.try_clone().unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error.kind(), NotConnected);
            assert_mentions(error, "has been closed");
        }
    });
}

#[test]
fn ten_acceptors_share_a_listener_and_leave_when_it_closes() {
    run(procs(4), || {
        let (listener, address) = listen();
        let acceptors = [(); 10].map(|()| {
            let listener = listener.try_clone().unwrap();
            spawn(move || {
                let mut served = 0;
                loop {
                    match listener.accept() {
                        Ok((mut client, _)) => client.write_all(&[1]).unwrap(),
                        Err(error) => return (served, error.kind()),
                    }
                    served += 1;
                }
            })
        });
        for _ in 0..100 {
            assert_eq!(read_all(TcpStream::connect(address).unwrap()).unwrap(), [1]);
        }
        listener.close().unwrap();
        let (served, errors): (Vec<usize>, Vec<_>) = join_all(acceptors).into_iter().unzip();
        assert_eq!((served.iter().sum(), errors), (100, vec![NotConnected; 10]));
    });
}

#[test]
fn accept_fails_after_it_though_a_client_was_queued() {
    run(in_order(), || {
        let (listener, address) = listen();
        let _client = TcpStream::connect(address).unwrap();
        listener.close().unwrap();
        assert_eq!(kind(listener.accept()), NotConnected);
    });
}

#[test]
fn the_number_stays_taken_until_the_drop() {
    run(in_order(), || {
        let (stream, _peer) = tcp_pair();
        let borrowed = stream.as_fd();
        stream.close().unwrap();
        assert_eq!(fcntl(borrowed, FcntlArg::F_GETFD), Ok(libc::FD_CLOEXEC));
        let (one, other) = tcp_pair();
        assert!(![one.as_raw_fd(), other.as_raw_fd()].contains(&stream.as_raw_fd()));
    });
}

#[test]
fn a_read_that_races_with_it_never_reaches_the_next_socket() {
    run(procs(4), || {
        for round in 0..300 {
            let (stream, mut peer) = UnixStream::pair().unwrap();
            let its_stream = stream.try_clone().unwrap();
            let reader = spawn(move || {
                loop {
                    match read_byte(&its_stream) {
                        Ok(byte) => assert_eq!(byte, b'a'),
                        Err(error) => return error.kind(),
                    }
                }
            });
            peer.write_all(&[b'a'; 50]).unwrap();
            sleep(ms(1) / 300 * round);
            stream.close().unwrap();
            drop(stream);
            let (next, mut next_peer) = UnixStream::pair().unwrap();
            next_peer.write_all(b"b").unwrap();
            assert_eq!(reader.join().unwrap(), NotConnected);
            assert_eq!(read_byte(next).unwrap(), b'b');
        }
    });
}

#[test]
fn the_counts_return_to_zero() {
    run(in_order(), || {
        let counts =
            || stats().map(|now| (now.tasks, now.sockets, now.io_waiters, now.timers)).unwrap();
        let (stream, peer) = tcp_pair();
        stream.set_read_timeout(Some(HOUR)).unwrap();
        let its_stream = stream.try_clone().unwrap();
        let reader = parked(move || kind(read_byte(its_stream)));
        assert_eq!(counts(), (2, 2, 1, 1));
        stream.close().unwrap();
        drop(peer);
        assert_eq!(reader.join().unwrap(), NotConnected);
        assert_eq!(counts(), (1, 0, 0, 0));
    });
}
