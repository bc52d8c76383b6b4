//! One use of all that `lints/clippy.toml` names in std. An `expect` that clippy does not fulfil is
//! an error. Only `.ci/run contract` compiles this.

#![expect(clippy::disallowed_macros)]

use std::cell::{Cell, RefCell};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Barrier, Condvar, LazyLock, Mutex, Once, OnceLock, RwLock};
use std::time::Duration;
use std::{io, thread};

macro_rules! each_is_caught {
    ($($violation:expr;)*) => {$(
        #[expect(clippy::disallowed_methods)]
        let _result = $violation;
    )*};
}

mod locals {
    thread_local! {
        pub static NUMBER: super::Cell<u8> = const { super::Cell::new(0) };
        pub static TEXT: super::RefCell<String> = const { super::RefCell::new(String::new()) };
    }
}

pub fn violations(mutex: &Mutex<u8>, lock: &RwLock<u8>) {
    use locals::{NUMBER, TEXT};
    each_is_caught! {
        NUMBER.with(Cell::get);
        NUMBER.try_with(Cell::get);
        NUMBER.get();
        || NUMBER.set(1);
        NUMBER.take();
        NUMBER.replace(1);
        TEXT.with_borrow(String::len);
        TEXT.with_borrow_mut(String::pop);
        io::Error::last_os_error();
        thread::current();
        || thread::scope(|_| ());
        mutex.lock();
        mutex.try_lock();
        lock.read();
        lock.try_read();
        lock.write();
        lock.try_write();
        io::stdin().lock();
        io::stdin().lines();
        io::stdout().lock();
        io::stderr().lock();
        *OnceLock::new().get_or_init(|| 1);
        || Once::new().call_once(|| ());
        LazyLock::new(|| 1);
        Condvar::new();
        Barrier::new(1);
    }
}

pub fn channels(sender: Sender<u8>, bounded: SyncSender<u8>, receiver: Receiver<u8>) {
    each_is_caught! {
        mpsc::channel::<u8>();
        mpsc::sync_channel::<u8>(0);
        sender.send(1);
        bounded.send(1);
        bounded.try_send(1);
        receiver.recv();
        receiver.recv_timeout(Duration::ZERO);
        receiver.try_recv();
        receiver.iter();
        receiver.try_iter();
    }
}

/// What the lints recommend must not be caught itself.
pub fn remedy(mutex: &netpoller::sync::Mutex<u8>) {
    let guard = mutex.lock();
    netpoller::yield_now();
    println!("{guard:?}");
}
