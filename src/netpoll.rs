//! Turns the kernel's events, and timers that are due, into waits that are over. It returns them,
//! and never calls the scheduler: Go's `netpoll`, and the timers beside it.

pub mod poll_desc;
pub mod timer_shard;
mod timers;

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use self::poll_desc::{Closed, PollDesc};
use self::timer_shard::TimerShard;
use self::timers::TimerKey;
use crate::platform::descriptor;
use crate::platform::poller::{Poller, Token};
use crate::task::waker::Waker;

/// The poller, the sockets that it watches, and the timers.
pub struct Netpoll {
    /// `None` after shutdown. Sockets may outlive the runtime, and must not keep these open.
    descriptors: RwLock<Option<Descriptors>>,
    sockets: Mutex<Sockets>,
    /// One for each processor.
    pub timers: Box<[TimerShard]>,
    /// These two spare a busy worker a system call. They are only hints, so Relaxed.
    socket_count: AtomicUsize,
    has_sleeper: AtomicBool,
    /// Go's `netpollWaiters`. Relaxed, since the fence in `Idle::release` precedes any reliance on
    /// it.
    waiter_count: AtomicUsize,
}

struct Descriptors {
    poller: Poller,
    /// Takes a closed socket's place. Opened early, since `close` must work when nothing else can be.
    placeholder: File,
}

#[derive(Default)]
struct Sockets {
    descs: HashMap<Token, Arc<PollDesc>>,
    /// Tokens are never reused, so a late event for a closed socket finds nothing.
    last_token: Token,
}

impl Netpoll {
    pub fn new(procs: usize) -> io::Result<Netpoll> {
        let poller = Poller::new()?;
        let placeholder = File::open("/dev/null")?;
        Ok(Netpoll {
            descriptors: RwLock::new(Some(Descriptors { poller, placeholder })),
            sockets: Mutex::default(),
            timers: (0..procs).map(|_| TimerShard::default()).collect(),
            socket_count: AtomicUsize::new(0),
            has_sleeper: AtomicBool::new(false),
            waiter_count: AtomicUsize::new(0),
        })
    }

    /// Registers a socket, once, for both directions.
    pub fn open(&self, socket: BorrowedFd) -> io::Result<(Token, Arc<PollDesc>)> {
        let descriptors = self.descriptors.read().unwrap();
        let mut sockets = self.sockets.lock().unwrap();
        sockets.last_token += 1;
        let token = sockets.last_token;
        descriptors.as_ref().ok_or(Closed::ByShutdown)?.poller.add(socket, token)?;
        self.socket_count.fetch_add(1, Relaxed);
        Ok((token, sockets.descs.entry(token).or_default().clone()))
    }

    /// Forgets a socket that is about to be closed.
    pub fn close(&self, socket: BorrowedFd, token: Token) {
        // If this fails, closing the socket takes it out of the poller anyway.
        let _ = self.with_descriptors(|descriptors| descriptors.poller.remove(socket));
        self.sockets.lock().unwrap().descs.remove(&token);
        self.socket_count.fetch_sub(1, Relaxed);
    }

    /// Ends the connection behind `socket`, but keeps its number in use.
    pub fn replace_with_placeholder(&self, socket: BorrowedFd) -> io::Result<()> {
        self.with_descriptors(|ours| descriptor::replace(socket, ours.placeholder.as_fd()))
    }

    /// Arranges for `waker` to be notified at `due`.
    pub fn start_timer(&self, shard: usize, due: Instant, waker: Arc<Waker>) -> (usize, TimerKey) {
        let (key, poller_would_oversleep) = self.timers[shard].start(due, waker);
        if poller_would_oversleep {
            self.interrupt();
        }
        (shard, key)
    }

    /// Forgets a timer, whether or not it has fired.
    pub fn cancel_timer(&self, (shard, key): (usize, TimerKey)) {
        self.timers[shard].cancel(key);
    }

    /// Ends the sleep of the thread that is in `sleep`, or is about to be.
    pub fn interrupt(&self) {
        if let Some(descriptors) = &*self.descriptors.read().unwrap() {
            descriptors.poller.interrupt();
        }
    }

    /// Collects the sockets' news without waiting, unless a sleeper is about to get it anyway.
    pub fn poll(&self, woken: &mut Vec<Arc<Waker>>) {
        if self.socket_count() > 0 && !self.has_sleeper.load(Relaxed) {
            self.wait(Some(Duration::ZERO), woken);
        }
    }

    /// Waits for an event, a timer or an interruption. Only one thread may do this at a time.
    pub fn sleep(&self, woken: &mut Vec<Arc<Waker>>) {
        let until = self.timers.iter().filter_map(TimerShard::plan_sleep).min();
        self.has_sleeper.store(true, Relaxed);
        self.wait(until.map(|until| until.saturating_duration_since(Instant::now())), woken);
        self.has_sleeper.store(false, Relaxed);
    }

    pub fn socket_count(&self) -> usize {
        self.socket_count.load(Relaxed)
    }

    /// Counts the caller as waiting for an event, for as long as `wait` takes.
    pub fn as_waiter(&self, wait: impl FnOnce()) {
        self.add_waiter();
        wait();
        self.remove_waiter();
    }

    pub fn add_waiter(&self) {
        self.waiter_count.fetch_add(1, Relaxed);
    }

    pub fn remove_waiter(&self) {
        self.waiter_count.fetch_sub(1, Relaxed);
    }

    pub fn waiter_count(&self) -> usize {
        self.waiter_count.load(Relaxed)
    }

    pub fn timer_count(&self) -> usize {
        self.timers.iter().map(TimerShard::count).sum()
    }

    /// Closes the poller and fails every socket. Returns those who were waiting on one.
    pub fn shut_down(&self) -> Vec<Arc<Waker>> {
        *self.descriptors.write().unwrap() = None;
        let sockets = self.sockets.lock().unwrap();
        let waiters = sockets.descs.values().filter_map(|desc| desc.close(Closed::ByShutdown).ok());
        waiters.flatten().flatten().collect()
    }

    fn with_descriptors(
        &self,
        call: impl FnOnce(&Descriptors) -> io::Result<()>,
    ) -> io::Result<()> {
        call(self.descriptors.read().unwrap().as_ref().ok_or(Closed::ByShutdown)?)
    }

    fn wait(&self, timeout: Option<Duration>, woken: &mut Vec<Arc<Waker>>) {
        let Some(descriptors) = &*self.descriptors.read().unwrap() else { return };
        let events = descriptors.poller.wait(timeout).expect("its descriptor is ours alone");
        let sockets = self.sockets.lock().unwrap();
        for event in events {
            if let Some(desc) = sockets.descs.get(&event.token) {
                desc.deliver(&event, woken);
            }
        }
    }
}
