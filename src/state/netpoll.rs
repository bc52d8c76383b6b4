//! Turns the kernel's events, and timers that are due, into waiters to wake. It returns them, and
//! never calls the scheduler: Go's `netpoll`.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use slab::Slab;

use super::clock::{self, Moment};
use super::poll_desc::{End, PollDesc};
use super::timers::{Timer, Timers};
use super::waker::Waker;
use crate::platform::descriptor;
use crate::platform::poller::{Events, Poller, Token};

pub struct Netpoll {
    /// `None` after shutdown. Sockets may outlive the runtime, and must not keep these open.
    descriptors: RwLock<Option<Descriptors>>,
    sockets: Mutex<Sockets>,
    /// Lets a program with no sockets skip the system call. Only a hint, so Relaxed.
    socket_count: AtomicUsize,
    /// Go's `netpollWaiters`. Relaxed, since the fence in `Idle::release` comes before it is relied on.
    waiter_count: AtomicUsize,
    pub timers: Timers,
}

struct Descriptors {
    poller: Poller,
    /// Takes a closed socket's place. Opened early, since `close` must work when nothing else can be.
    placeholder: File,
}

/// A token is a generation and then a key, 32 bits each. One thread may hold an event while another
/// closes that socket and opens a new one under the same key, and the generation tells them apart.
#[derive(Default)]
struct Sockets {
    descs: Slab<(Token, Arc<PollDesc>)>,
    generation: u32,
}

/// A worker's room for what one poll brings.
pub struct Harvest {
    events: Events,
    pub by_socket: Vec<Waker>,
    pub by_timer: Vec<Waker>,
}

impl Harvest {
    pub fn new() -> Harvest {
        Harvest { events: Events::new(), by_socket: Vec::new(), by_timer: Vec::new() }
    }
}

impl Netpoll {
    pub fn new(procs: usize) -> io::Result<Netpoll> {
        let descriptors =
            Descriptors { poller: Poller::new()?, placeholder: File::open("/dev/null")? };
        Ok(Netpoll {
            descriptors: RwLock::new(Some(descriptors)),
            sockets: Mutex::default(),
            socket_count: AtomicUsize::new(0),
            waiter_count: AtomicUsize::new(0),
            timers: Timers::new(procs),
        })
    }

    /// Registers a socket, once, for both directions.
    pub fn open(&self, socket: BorrowedFd) -> io::Result<(Token, Arc<PollDesc>)> {
        self.with_descriptors(|descriptors| {
            let desc = Arc::new(PollDesc::new());
            let token = self.file(desc.clone());
            descriptors.poller.add(socket, token).inspect_err(|_| self.unfile(token))?;
            Ok((token, desc))
        })
    }

    /// Forgets a socket that is about to be dropped.
    pub fn forget(&self, socket: BorrowedFd, token: Token) {
        // If this fails, closing the socket takes it out of the poller anyway.
        let _ = self.with_descriptors(|descriptors| descriptors.poller.remove(socket));
        self.unfile(token);
    }

    /// Forgets a socket and closes it, but keeps its number in use.
    pub fn close(&self, socket: BorrowedFd, token: Token) -> io::Result<()> {
        self.forget(socket, token);
        self.with_descriptors(|descriptors| {
            descriptor::replace(socket, descriptors.placeholder.as_fd())
        })
    }

    pub fn start_timer(&self, shard: usize, due: Moment, waker: Waker) -> Timer {
        let (timer, poller_would_oversleep) = self.timers.start(shard, due, waker);
        if poller_would_oversleep {
            self.interrupt();
        }
        timer
    }

    /// Ends the current `sleep`, or else the next.
    pub fn interrupt(&self) {
        if let Some(descriptors) = &*self.descriptors.read().unwrap() {
            descriptors.poller.interrupt();
        }
    }

    /// Collects the sockets' news without waiting, unless a sleeper is about to get it anyway.
    pub fn poll(&self, harvest: &mut Harvest) {
        if self.socket_count() > 0 && !self.timers.poller_is_asleep() {
            self.wait(harvest, Some(Duration::ZERO));
        }
    }

    /// Waits for an event, a timer or an interruption. Only one thread may do this at a time.
    pub fn sleep(&self, harvest: &mut Harvest) {
        self.wait(harvest, clock::until(self.timers.plan_sleep()));
        self.timers.end_sleep();
        // The clock decides what is due. A wait can end early, so its ending proves nothing.
        self.timers.fire(&mut harvest.by_timer);
    }

    /// Closes the poller and fails every socket. Returns those who were waiting on one.
    pub fn shut_down(&self) -> Vec<Waker> {
        *self.descriptors.write().unwrap() = None;
        let sockets = self.sockets.lock().unwrap();
        sockets
            .descs
            .iter()
            .filter_map(|(_, (_, desc))| desc.end(End::RuntimeGone).ok())
            .flatten()
            .collect()
    }

    pub fn socket_count(&self) -> usize {
        self.socket_count.load(Relaxed)
    }

    /// Counts the caller as waiting for an event, for as long as `wait` takes.
    #[inline]
    pub fn as_waiter(&self, wait: impl FnOnce()) {
        self.waiter_count.fetch_add(1, Relaxed);
        wait();
        self.waiter_count.fetch_sub(1, Relaxed);
    }

    pub fn waiter_count(&self) -> usize {
        self.waiter_count.load(Relaxed)
    }

    fn wait(&self, Harvest { events, by_socket, .. }: &mut Harvest, timeout: Option<Duration>) {
        let Some(descriptors) = &*self.descriptors.read().unwrap() else { return };
        descriptors.poller.wait(events, timeout).expect("the poller's descriptor is ours alone");
        let sockets = self.sockets.lock().unwrap();
        for event in events.iter() {
            if let Some((token, desc)) = sockets.descs.get(key_of(event.token))
                && *token == event.token
            {
                desc.deliver(&event, by_socket);
            }
        }
    }

    fn file(&self, desc: Arc<PollDesc>) -> Token {
        let mut sockets = self.sockets.lock().unwrap();
        sockets.generation = sockets.generation.wrapping_add(1);
        let token = Token::from(sockets.generation) << 32 | sockets.descs.vacant_key() as Token;
        sockets.descs.insert((token, desc));
        self.socket_count.store(sockets.descs.len(), Relaxed);
        token
    }

    fn unfile(&self, token: Token) {
        let mut sockets = self.sockets.lock().unwrap();
        sockets.descs.remove(key_of(token));
        self.socket_count.store(sockets.descs.len(), Relaxed);
    }

    fn with_descriptors<R>(
        &self,
        action: impl FnOnce(&Descriptors) -> io::Result<R>,
    ) -> io::Result<R> {
        action(self.descriptors.read().unwrap().as_ref().ok_or(End::RuntimeGone)?)
    }
}

fn key_of(token: Token) -> usize {
    token as u32 as usize
}
