//! Datagrams.

use std::io::ErrorKind::ConnectionRefused;

use netpoller::net::UdpSocket;
use netpoller::sleep;

use crate::support::*;

fn connected() -> (UdpSocket, UdpSocket) {
    let [one, other] = [(); 2].map(|()| UdpSocket::bind(LOOPBACK).unwrap());
    one.connect(other.local_addr().unwrap()).unwrap();
    other.connect(one.local_addr().unwrap()).unwrap();
    (one, other)
}

#[test]
fn a_parked_receiver_gets_the_datagram_and_its_sender() {
    run(in_order(), || {
        let [sender, receiver] = [(); 2].map(|()| UdpSocket::bind(LOOPBACK).unwrap());
        let (from, to) = (sender.local_addr().unwrap(), receiver.local_addr().unwrap());
        let task = parked(move || {
            let mut buffer = [0; 5];
            assert_eq!(receiver.peek_from(&mut [0; 9]).unwrap(), (5, from));
            assert_eq!(receiver.recv_from(&mut buffer).unwrap(), (5, from));
            buffer
        });
        assert_eq!(sender.send_to(b"hello", to).unwrap(), 5);
        assert_eq!(&task.join().unwrap(), b"hello");
    });
}

#[test]
fn short_and_empty_datagrams_end_nothing_and_hide_nothing() {
    run(in_order(), || {
        let (sender, receiver) = connected();
        for length in [3, 0, 20, 1] {
            sender.send(&vec![7; length]).unwrap();
        }
        // One edge announces all four.
        sleep(ms(2));
        assert_eq!(receiver.peek(&mut [0; 10]).unwrap(), 3);
        assert_eq!([(); 4].map(|()| receiver.recv(&mut [0; 10]).unwrap()), [3, 0, 10, 1]);
    });
}

#[test]
fn an_error_with_no_data_wakes_a_parked_receiver() {
    run(in_order(), || {
        // The peer's port stays ours, but it now takes datagrams only from elsewhere.
        let ((socket, peer), elsewhere) = (connected(), UdpSocket::bind(LOOPBACK).unwrap());
        peer.connect(elsewhere.local_addr().unwrap()).unwrap();
        let its_socket = socket.try_clone().unwrap();
        let receiver = parked(move || kind(its_socket.recv(&mut [0])));
        socket.send(&[0]).unwrap();
        assert_eq!(receiver.join().unwrap(), ConnectionRefused);
    });
}

#[test]
fn options_are_the_sockets_own() {
    run(in_order(), || {
        let (socket, peer) = connected();
        assert_eq!(socket.peer_addr().unwrap(), peer.local_addr().unwrap());
        socket.set_ttl(9).unwrap();
        socket.set_broadcast(true).unwrap();
        socket.set_multicast_ttl_v4(8).unwrap();
        socket.set_multicast_loop_v4(false).unwrap();
        assert_eq!((socket.ttl().unwrap(), socket.multicast_ttl_v4().unwrap()), (9, 8));
        assert!(socket.broadcast().unwrap() && !socket.multicast_loop_v4().unwrap());
    });
}
