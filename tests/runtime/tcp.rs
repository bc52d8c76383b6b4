//! TCP streams and listeners.

use std::io::ErrorKind::{AddrInUse, BrokenPipe, ConnectionReset};
use std::io::{IoSlice, IoSliceMut, Read, Write};
use std::net::Shutdown;

use netpoller::net::{TcpListener, TcpStream};
use netpoller::{scope, sleep, spawn};
use socket2::SockRef;

use crate::support::*;

#[test]
fn addresses_and_options_are_the_sockets_own() {
    run(in_order(), || {
        let (listener, address) = listen();
        assert_eq!(kind(TcpListener::bind(address)), AddrInUse);
        let client = TcpStream::connect(address).unwrap();
        let server = listener.incoming().next().unwrap().unwrap();
        assert_eq!(client.peer_addr().unwrap(), address);
        assert_eq!(server.peer_addr().unwrap(), client.local_addr().unwrap());
        assert!(!client.nodelay().unwrap());
        client.set_nodelay(true).unwrap();
        client.set_ttl(9).unwrap();
        listener.set_ttl(8).unwrap();
        assert!(client.nodelay().unwrap() && client.take_error().unwrap().is_none());
        assert_eq!((client.ttl().unwrap(), listener.ttl().unwrap()), (9, 8));
        assert_mentions(format!("{client:?}"), &address.to_string());
    });
}

#[test]
fn std_sockets_can_be_adopted_with_data_already_waiting() {
    let listener = std::net::TcpListener::bind(LOOPBACK).unwrap();
    let client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (&client).write_all(&[7]).unwrap();
    run(in_order(), || {
        let client = TcpStream::from_std(client).unwrap();
        let (mut server, _) = TcpListener::from_std(listener).unwrap().accept().unwrap();
        let reader = parked(move || read_byte(client).unwrap());
        let byte = read_byte(&server).unwrap();
        server.write_all(&[byte + 1]).unwrap();
        assert_eq!(reader.join().unwrap(), 8);
    });
}

#[test]
fn a_long_ping_pong_of_single_bytes_never_stalls() {
    for count in [1, 2, 4] {
        run(procs(count).without_sysmon(), || {
            let stream = echoed();
            (0..5000).for_each(|round| ping(&stream, round as u8));
        });
    }
}

#[test]
fn megabytes_and_then_a_half_close_are_echoed_whole() {
    run(procs(2), || {
        let (stream, sent) = (echoed(), pattern(8 << 20));
        scope(|scope| {
            scope.spawn(|| {
                (&stream).write_all(&sent).unwrap();
                stream.shutdown(Shutdown::Write).unwrap();
            });
            assert!(read_all(&stream).unwrap() == sent);
        });
    });
}

#[test]
fn a_slow_reader_gets_every_byte_once_and_writers_do_not_mix() {
    const LENGTH: usize = 1 << 20;
    run(in_order(), || {
        let (stream, mut peer) = tcp_pair();
        SockRef::from(&stream).set_send_buffer_size(64 << 10).unwrap();
        for _ in 0..3 {
            let mut stream = stream.try_clone().unwrap();
            spawn(move || stream.write_all(&pattern(LENGTH)).unwrap());
        }
        drop(stream);
        let mut received = Vec::new();
        while (&mut peer).take(100_000).read_to_end(&mut received).unwrap() > 0 {
            sleep(ms(1));
        }
        assert!(received == pattern(LENGTH).repeat(3));
    });
}

#[test]
fn a_peer_that_closes_gives_a_parked_reader_the_end() {
    run(in_order(), || {
        let (mut stream, peer) = tcp_pair();
        let reader = parked(move || [(); 2].map(|()| stream.read(&mut [0]).unwrap()));
        drop(peer);
        assert_eq!(reader.join().unwrap(), [0, 0]);
    });
}

#[test]
fn a_read_with_no_room_returns_at_once_and_ends_nothing() {
    run(in_order(), || {
        let mut stream = echoed();
        assert_eq!(stream.read(&mut []).unwrap(), 0);
        assert_eq!(stream.read_vectored(&mut [IoSliceMut::new(&mut [])]).unwrap(), 0);
        assert_eq!(stream.write(&[]).unwrap(), 0);
        ping(stream, 7);
    });
}

#[test]
fn peek_waits_and_leaves_the_bytes() {
    run(in_order(), || {
        let (stream, mut peer) = tcp_pair();
        let reader = parked(move || {
            let mut seen = [0; 4];
            (stream.peek(&mut seen).unwrap(), seen[0], read_byte(stream).unwrap())
        });
        peer.write_all(&[7]).unwrap();
        assert_eq!(reader.join().unwrap(), (1, 7, 7));
    });
}

#[test]
fn vectored_calls_take_more_buffers_than_the_kernel_does() {
    run(in_order(), || {
        let ((mut stream, mut peer), sent) = (tcp_pair(), pattern(3000));
        let mut slices: Vec<_> = sent.chunks(1).map(IoSlice::new).collect();
        let mut rest = &mut slices[..];
        while !rest.is_empty() {
            let count = stream.write_vectored(rest).unwrap();
            IoSlice::advance_slices(&mut rest, count);
        }
        drop(stream);
        let mut received = vec![0; 3000];
        let mut slices: Vec<_> = received.chunks_mut(1).map(IoSliceMut::new).collect();
        let count = peer.read_vectored(&mut slices).unwrap();
        assert!(count > 1);
        peer.read_exact(&mut received[count..]).unwrap();
        assert_eq!(received, sent);
    });
}

#[test]
fn shutting_down_writes_ends_one_direction_only() {
    run(in_order(), || {
        let (mut stream, mut peer) = tcp_pair();
        stream.shutdown(Shutdown::Write).unwrap();
        assert_eq!(peer.read(&mut [0]).unwrap(), 0);
        peer.write_all(&[7]).unwrap();
        assert_eq!(read_byte(&stream).unwrap(), 7);
        assert_eq!(kind(stream.write(&[0])), BrokenPipe);
    });
}

#[test]
fn shutting_down_reads_ends_a_parked_read() {
    run(in_order(), || {
        let (stream, _peer) = tcp_pair();
        let mut its_stream = stream.try_clone().unwrap();
        let reader = parked(move || its_stream.read(&mut [0]).unwrap());
        stream.shutdown(Shutdown::Read).unwrap();
        assert_eq!(reader.join().unwrap(), 0);
    });
}

#[test]
fn a_reset_is_an_error_and_not_the_end() {
    run(in_order(), || {
        let (mut stream, peer) = tcp_pair();
        let reader = parked(move || kind(stream.read(&mut [0])));
        reset(peer);
        assert_eq!(reader.join().unwrap(), ConnectionReset);
    });
}

#[test]
fn a_reset_under_a_parked_write_fails_that_task_alone() {
    run(in_order(), || {
        let ((mut stream, peer), bystander) = (tcp_pair(), echoed());
        let writer = parked(move || kind(stream.write_all(&vec![0; FLOOD])));
        reset(peer);
        assert!(matches!(writer.join().unwrap(), ConnectionReset | BrokenPipe));
        ping(bystander, 7);
    });
}
