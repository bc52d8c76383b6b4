//! One task in each kind of wait, for the tests of shutdown.

use std::io::Write;
use std::sync::Arc;

use netpoller::net::{UdpSocket, UnixStream};
use netpoller::sync::{Mutex, WaitGroup, channel};
use netpoller::{JoinHandle, scope, select, sleep, spawn, yield_now};

use crate::support::*;

/// Starts tasks whose waits never end. Each holds a value that adds to `drops`, and the other end of
/// whatever it waits for, so that nothing but shutdown can wake it.
pub fn park_on_everything(drops: &Count) -> Vec<JoinHandle<()>> {
    let waits: [fn(); _] = [
        || sleep(HOUR),
        || loop {
            yield_now();
        },
        || _ = channel::<()>(0).1.recv_timeout(HOUR),
        || _ = channel::<()>(0).1.recv(),
        || _ = channel(0).0.send(()),
        || {
            let ((_sender, receiver), (sender, _receiver)) = (channel::<()>(0), channel(0));
            select! { recv(receiver) -> _ => {} send(sender, ()) -> _ => {} }
        },
        || {
            let mutex = Mutex::new(());
            drop((mutex.lock(), mutex.lock()));
        },
        || {
            let group = WaitGroup::new();
            group.add(1);
            group.wait();
        },
        || {
            let _ = spawn(|| sleep(HOUR)).join();
            sleep(HOUR);
        },
        || scope(|scope| drop(scope.spawn(|| sleep(HOUR)))),
        || _ = listen().0.accept(),
        || _ = UdpSocket::bind(LOOPBACK).unwrap().recv_from(&mut [0]),
        || _ = UnixStream::pair().unwrap().0.write_all(&vec![0; FLOOD]),
        || {
            // One reader waits for the socket, and the other for its turn.
            let pair = Arc::new(tcp_pair());
            let its_pair = pair.clone();
            spawn(move || read_byte(&its_pair.0));
            let _ = read_byte(&pair.0);
        },
    ];
    let started = Count::default();
    let tasks = waits.map(|wait| {
        let (witness, started) = (drops.on_drop(), started.clone());
        spawn(move || {
            let _witness = witness;
            started.add();
            wait();
        })
    });
    sleep_until(|| started.get() == tasks.len());
    sleep(ms(2));
    assert!(!tasks.iter().any(JoinHandle::is_finished));
    tasks.into()
}
