//! Go's deadlines and std's timeouts.

use std::io::ErrorKind::{InvalidInput, TimedOut};
use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use netpoller::net::{TcpStream, UdpSocket, UnixStream};
use netpoller::{scope, sleep, stats, yield_now};

use crate::support::*;

fn after(delay: Duration) -> Option<Instant> {
    Some(Instant::now() + delay)
}

fn past() -> Option<Instant> {
    Some(Instant::now() - ms(5000))
}

#[test]
fn a_past_deadline_fails_every_call_even_one_that_need_not_wait() {
    run(in_order(), || {
        let (mut stream, mut peer) = tcp_pair();
        peer.write_all(&[7]).unwrap();
        stream.peek(&mut [0]).unwrap();
        stream.set_deadline(past()).unwrap();
        for _ in 0..3 {
            assert_eq!(kind(stream.read(&mut [0])), TimedOut);
            assert_eq!(kind(stream.write(&[0])), TimedOut);
        }
        stream.set_deadline(None).unwrap();
        assert_eq!(read_byte(&stream).unwrap(), 7);
        stream.write_all(&[8]).unwrap();
        assert_eq!(read_byte(peer).unwrap(), 8);
    });
}

#[test]
fn a_past_deadline_fails_accept_and_the_client_stays_queued() {
    run(in_order(), || {
        let (listener, address) = listen();
        let client = TcpStream::connect(address).unwrap();
        listener.set_deadline(past()).unwrap();
        (0..3).for_each(|_| assert_eq!(kind(listener.accept()), TimedOut));
        listener.set_deadline(None).unwrap();
        assert_eq!(listener.accept().unwrap().1, client.local_addr().unwrap());
    });
}

#[test]
fn a_new_deadline_reaches_parked_calls_and_those_queued_behind_them() {
    for deadline in [past, || after(ms(10))] {
        run(in_order(), || {
            let (stream, _peer) = tcp_pair();
            stream.set_deadline(after(HOUR)).unwrap();
            let clones = || [(); 2].map(|()| stream.try_clone().unwrap());
            let readers = clones().map(|end| parked(move || kind(read_byte(end))));
            let flood = |mut end: TcpStream| parked(move || kind(end.write_all(&vec![0; FLOOD])));
            let writers = clones().map(flood);
            stream.set_read_deadline(deadline()).unwrap();
            assert_eq!(join_all(readers), [TimedOut; 2]);
            assert!(!writers.iter().any(|writer| writer.is_finished()));
            stream.set_write_deadline(deadline()).unwrap();
            assert_eq!(join_all(writers), [TimedOut; 2]);
        });
    }
}

#[test]
fn a_deadline_that_is_cleared_or_put_off_under_a_parked_read_does_not_fire() {
    for later in [None, after(HOUR)] {
        run(in_order(), || {
            let (stream, mut peer) = tcp_pair();
            let its_stream = stream.try_clone().unwrap();
            let reader = parked(move || read_byte(its_stream));
            // The reader sets its timer during the yield. It is allowed to fire only if the machine
            // is so slow that the deadline really passes.
            let first = Instant::now() + ms(100);
            stream.set_deadline(Some(first)).unwrap();
            yield_now();
            stream.set_read_deadline(later).unwrap();
            let was_in_time = Instant::now() < first;
            sleep(ms(150));
            peer.write_all(&[7]).unwrap();
            match reader.join().unwrap() {
                Ok(byte) => assert_eq!(byte, 7),
                Err(error) => assert_eq!((error.kind(), was_in_time), (TimedOut, false)),
            }
            assert_eq!(kind((&stream).write(&[0])), TimedOut);
        });
    }
}

#[test]
fn deadlines_from_a_nanosecond_to_a_second_fire_and_never_early() {
    run(procs(2), || {
        scope(|scope| {
            for power in 0..=9 {
                scope.spawn(move || {
                    let socket = UdpSocket::bind(LOOPBACK).unwrap();
                    let deadline = after(Duration::from_nanos(10_u64.pow(power)));
                    socket.set_read_deadline(deadline).unwrap();
                    assert_eq!(kind(socket.recv_from(&mut [0])), TimedOut);
                    assert!(Some(Instant::now()) >= deadline);
                });
            }
        });
    });
}

#[test]
fn a_deadline_ends_a_transfer_that_never_has_to_wait() {
    run(procs(2), || {
        let (mut stream, mut peer) = tcp_pair();
        netpoller::spawn(move || io::copy(&mut io::repeat(0), &mut peer));
        let deadline = after(ms(30));
        stream.set_read_deadline(deadline).unwrap();
        assert_eq!(kind(io::copy(&mut stream, &mut io::sink())), TimedOut);
        assert!(Some(Instant::now()) >= deadline);
    });
}

#[test]
fn a_deadline_centuries_away_does_not_wrap_round() {
    run(in_order(), || {
        let (stream, mut peer) = UnixStream::pair().unwrap();
        stream.set_read_timeout(Some(Duration::MAX)).unwrap();
        for years in [100, 584, 585, 100_000] {
            stream.set_deadline(after(HOUR * 24 * 366 * years)).unwrap();
            let its_stream = stream.try_clone().unwrap();
            let reader = parked(move || read_byte(its_stream));
            sleep(ms(2));
            peer.write_all(&[7]).unwrap();
            assert_eq!(reader.join().unwrap().unwrap(), 7);
        }
    });
}

#[test]
fn deadlines_that_keep_moving_from_many_tasks_disturb_no_traffic() {
    run(procs(4), || {
        let (stream, done) = (echoed(), Count::default());
        scope(|scope| {
            for limit in [None, Some(HOUR), Some(2 * HOUR)] {
                let (stream, done) = (&stream, &done);
                scope.spawn(move || {
                    while done.get() == 0 {
                        stream.set_deadline(limit.and_then(after)).unwrap();
                        sleep(Duration::from_micros(20));
                    }
                });
            }
            let _done = done.on_drop();
            (0..1000).for_each(|round| ping(&stream, round as u8));
        });
        assert_eq!(stats().unwrap().timers, 0);
    });
}

#[test]
fn deadlines_that_expire_at_random_lose_no_bytes() {
    run(procs(4), || {
        let ((mut stream, mut peer), sent) = (tcp_pair(), pattern(1000));
        let (mut received, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
        scope(|scope| {
            scope.spawn(|| {
                for piece in sent.chunks(4) {
                    peer.write_all(piece).unwrap();
                    sleep(Duration::from_micros(50));
                }
                peer.close().unwrap();
            });
            stream.set_deadline(past()).unwrap();
            while let Err(error) = stream.read_to_end(&mut received) {
                assert_eq!(error.kind(), TimedOut);
                stream.set_deadline(after(Duration::from_micros(random.u64(..200)))).unwrap();
            }
        });
        assert_eq!(received, sent);
    });
}

#[test]
fn a_timeout_limits_each_call_afresh() {
    run(in_order(), || {
        let (mut stream, mut peer) = tcp_pair();
        assert_eq!(stream.read_timeout().unwrap(), None);
        stream.set_read_timeout(Some(ms(10))).unwrap();
        stream.set_write_timeout(Some(ms(20))).unwrap();
        assert_eq!(stream.read_timeout().unwrap(), Some(ms(10)));
        assert_eq!(stream.write_timeout().unwrap(), Some(ms(20)));
        for _ in 0..3 {
            let (result, elapsed) = timed(|| stream.read(&mut [0]));
            assert!(kind(result) == TimedOut && elapsed >= ms(10));
        }
        let (result, elapsed) = timed(|| stream.write_all(&vec![0; FLOOD]));
        assert!(kind(result) == TimedOut && elapsed >= ms(20));
        stream.set_read_timeout(None).unwrap();
        peer.write_all(&[7]).unwrap();
        assert_eq!(read_byte(stream).unwrap(), 7);
    });
}

#[test]
fn a_timeout_covers_the_wait_for_a_turn() {
    run(in_order(), || {
        let (stream, _peer) = tcp_pair();
        stream.set_read_timeout(Some(ms(10))).unwrap();
        scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    let (result, elapsed) = timed(|| read_byte(&stream));
                    assert!(kind(result) == TimedOut && elapsed >= ms(10));
                });
            }
        });
    });
}

#[test]
fn a_zero_timeout_is_refused_as_in_std() {
    run(in_order(), || {
        let (stream, _peer) = tcp_pair();
        assert_eq!(kind(stream.set_read_timeout(Some(Duration::ZERO))), InvalidInput);
        assert_eq!(kind(stream.set_write_timeout(Some(Duration::ZERO))), InvalidInput);
    });
}

#[test]
fn a_timeout_that_was_set_on_a_std_socket_is_kept() {
    let (socket, _peer) = std::os::unix::net::UnixStream::pair().unwrap();
    socket.set_read_timeout(Some(ms(20))).unwrap();
    run(procs(1), || {
        let socket = netpoller::net::UnixStream::from_std(socket).unwrap();
        assert_eq!(
            (kind(read_byte(&socket)), socket.write_timeout().unwrap()),
            (std::io::ErrorKind::TimedOut, None)
        );
    });
}
