//! Everything at once, in an order that a seed chooses.
//!
//! `NETPOLLER_STRESS_ROUNDS` sets how many seeds each test goes through. The default is 2.

use std::io::ErrorKind::{NotConnected, TimedOut};
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;
use netpoller::net::UnixStream;
use netpoller::sync::{Mutex, Receiver, Sender, WaitGroup, channel};
use netpoller::{Runtime, blocking, scope, select, sleep, spawn, stats, yield_now};

use crate::support::*;

const TASKS: u64 = 12;
const STEPS: usize = 100;

/// What the tasks of one round fight over.
struct Arena {
    channels: [(Sender<u64>, Receiver<u64>); 2],
    /// What has been sent and received. The sums must end equal.
    sums: Mutex<(u64, u64)>,
    stream: Mutex<netpoller::net::TcpStream>,
}

fn step(arena: &Arena, random: &mut Rng) {
    let (value, moment) = (random.u64(1..1 << 32), Duration::from_micros(random.u64(..300)));
    match random.u8(..12) {
        0 => yield_now(),
        1 => assert!(timed(|| sleep(moment)).1 >= moment),
        2 => blocking(|| thread::sleep(moment)),
        3 => assert_eq!(spawn(move || value).join().unwrap(), value),
        4 => ping(&*arena.stream.lock(), value as u8),
        5 => {
            let group = WaitGroup::new();
            group.add(2);
            scope(|scope| {
                scope.spawn(|| group.done());
                scope.spawn(|| group.done());
                group.wait();
            });
        }
        6 => {
            // A deadline and a close race to end one read.
            let (stream, _peer) = UnixStream::pair().unwrap();
            stream.set_deadline(Some(Instant::now() + moment)).unwrap();
            scope(|scope| {
                scope.spawn(|| stream.close().unwrap());
                assert!(matches!(kind(read_byte(&stream)), TimedOut | NotConnected));
            });
        }
        7 => {
            let unwinding = spawn(move || {
                let _guard = OnDrop(|| sleep(moment));
                std::panic::resume_unwind(Box::new("on purpose"))
            });
            assert_eq!(message::<()>(unwinding.join()), "on purpose");
        }
        // Now and then, a hog.
        8 if random.u8(..30) == 0 => thread::sleep(ms(8)),
        _ => {
            let [(rendezvous_in, rendezvous_out), (buffer_in, buffer_out)] = &arena.channels;
            let (sent, received) = select! {
                send(rendezvous_in, value) -> _ => (value, 0),
                recv(rendezvous_out) -> got => (0, got.unwrap()),
                recv(buffer_out) -> got => (0, got.unwrap()),
                timeout(moment) => (buffer_in.try_send(value).map_or(0, |()| value), 0),
            };
            let mut sums = arena.sums.lock();
            let before = *sums;
            yield_now();
            *sums = (before.0 + sent, before.1 + received);
        }
    }
}

fn round(seed: u64) {
    let (channels, stream) = ([channel(0), channel(2)], Mutex::new(echoed()));
    let arena = Arena { channels, sums: Mutex::default(), stream };
    scope(|scope| {
        for task in 0..TASKS {
            let (arena, mut random) = (&arena, Rng::with_seed(seed * TASKS + task));
            scope.spawn(move || (0..STEPS).for_each(|_| step(arena, &mut random)));
        }
    });
    let (sent, received) = *arena.sums.lock();
    assert!(sent > 0);
    assert_eq!(sent, received + arena.channels[1].1.try_iter().sum::<u64>());
    drop(arena);
    sleep_until(|| stats().unwrap().tasks == 1);
    assert_eq!(stats().map(|left| (left.sockets, left.timers)).unwrap(), (0, 0));
}

fn stress(settings: fn(Runtime) -> Runtime) {
    let rounds = env::var("NETPOLLER_STRESS_ROUNDS").map_or(2, |text| {
        text.trim().parse().expect("NETPOLLER_STRESS_ROUNDS must be a whole number")
    });
    for seed in 0..rounds {
        println!("seed {seed}");
        run(settings(procs([2, 4, 1, 3][seed as usize % 4])), || round(seed));
    }
}

#[test]
fn with_the_default_settings() {
    stress(|runtime| runtime);
}

#[test]
fn with_migration_at_every_pause() {
    stress(Runtime::always_migrate);
}

#[test]
fn without_sysmon() {
    stress(Runtime::without_sysmon);
}

#[test]
fn with_few_threads() {
    stress(|runtime| runtime.max_threads(6));
}
