//! `connect`, and looking names up.

use std::io::ErrorKind::{ConnectionRefused, InvalidInput};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, vec};

use netpoller::net::{TcpListener, TcpStream};
use netpoller::{spawn, stats};
use socket2::{Domain, Socket, Type};

use crate::support::*;

/// An address where nobody listens, and nobody can start to while the first value lives. It is one
/// end of a connection, because macOS ignores a client of a socket that is merely bound.
fn refusing() -> (impl Sized, SocketAddr) {
    let (listener, address) = listen();
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&LOOPBACK.into()).unwrap();
    socket.connect(&address.into()).unwrap();
    let address = socket.local_addr().unwrap().as_socket().unwrap();
    ((listener, socket), address)
}

#[test]
fn a_refusal_is_reported_and_leaves_no_socket() {
    run(procs(2), || {
        let (_held, address) = refusing();
        let before = stats().unwrap().sockets;
        // Few enough for FreeBSD, which sends at most 200 resets a second.
        for _ in 0..20 {
            assert_eq!(kind(TcpStream::connect(address)), ConnectionRefused);
        }
        assert_eq!(stats().unwrap().sockets, before);
    });
}

#[test]
fn each_address_is_tried_in_turn() {
    run(in_order(), || {
        let ((_held, refused), (_listener, open)) = (refusing(), listen());
        assert_eq!(TcpStream::connect(&[refused, open][..]).unwrap().peer_addr().unwrap(), open);
        assert_ne!(TcpListener::bind(&[open, LOOPBACK][..]).unwrap().local_addr().unwrap(), open);
        assert_eq!(kind(TcpStream::connect(&[][..] as &[SocketAddr])), InvalidInput);
        assert_eq!(kind(TcpStream::connect("no port")), InvalidInput);
    });
}

#[test]
fn a_name_is_looked_up() {
    run(procs(1), || {
        let listener = TcpListener::bind("localhost:0").unwrap();
        let address = listener.local_addr().unwrap();
        let stream = TcpStream::connect(("localhost", address.port())).unwrap();
        assert_eq!(stream.peer_addr().unwrap(), address);
    });
}

#[test]
fn a_slow_lookup_stalls_no_other_task() {
    struct SlowName(mpsc::Receiver<SocketAddr>);
    impl ToSocketAddrs for SlowName {
        type Iter = vec::IntoIter<SocketAddr>;
        fn to_socket_addrs(&self) -> io::Result<Self::Iter> {
            Ok(vec![self.0.recv().unwrap()].into_iter())
        }
    }
    run(in_order(), || {
        let ((_listener, address), (sender, answer)) = (listen(), mpsc::channel());
        spawn(move || sender.send(address));
        assert_eq!(TcpStream::connect(SlowName(answer)).unwrap().peer_addr().unwrap(), address);
    });
}

#[test]
fn a_timeout_may_be_huge_but_not_zero_and_does_not_outlast_the_connect() {
    run(in_order(), || {
        let (_listener, address) = listen();
        assert_eq!(kind(TcpStream::connect_timeout(&address, Duration::ZERO)), InvalidInput);
        for timeout in [HOUR, Duration::MAX] {
            let stream = TcpStream::connect_timeout(&address, timeout).unwrap();
            assert_eq!(stream.write_timeout().unwrap(), None);
        }
    });
}

#[test]
fn a_timeout_that_races_with_the_handshake_gives_a_sound_stream_or_none() {
    run(procs(2), || {
        let (listener, address) = listen();
        spawn(move || {
            for client in listener.incoming().flatten() {
                spawn(move || io::copy(&mut &client, &mut &client));
            }
        });
        for power in (0..30).chain([40]) {
            match TcpStream::connect_timeout(&address, Duration::from_nanos(1 << power)) {
                Ok(stream) => ping(stream, power),
                Err(error) => assert!(error.kind() == io::ErrorKind::TimedOut && power < 40),
            }
        }
    });
}

/// Linux ignores a client while the backlog is full, so its handshake hangs. The BSDs may refuse it.
#[cfg(target_os = "linux")]
mod while_the_handshake_hangs {
    use netpoller::{scope, sleep};

    use super::*;

    fn full_listener() -> (TcpListener, SocketAddr, TcpStream) {
        let (listener, address) = listen();
        socket2::SockRef::from(&listener).listen(0).unwrap();
        let queued = TcpStream::connect(address).unwrap();
        await_event(&listener, libc::POLLIN);
        (listener, address, queued)
    }

    #[test]
    fn a_spurious_wake_up_is_not_taken_for_success() {
        run(in_order(), || {
            let (_listener, address, _queued) = full_listener();
            let (result, elapsed) = scope(|scope| {
                // The last child of a scope wakes its parent.
                scope.spawn(|| sleep(ms(5)));
                timed(|| TcpStream::connect_timeout(&address, ms(50)))
            });
            assert!(kind(result) == io::ErrorKind::TimedOut && elapsed >= ms(50));
            assert_eq!(stats().unwrap().sockets, 2);
        });
    }

    #[test]
    fn the_task_is_parked_until_it_completes() {
        run(in_order(), || {
            let (listener, address, _queued) = full_listener();
            let client = parked(move || TcpStream::connect(address).unwrap());
            listener.accept().unwrap();
            let client = client.join().unwrap();
            assert_eq!(listener.accept().unwrap().1, client.local_addr().unwrap());
        });
    }
}
