//! Turns the kernel's events, and timers that are due, into waits that are over. It returns them,
//! and never calls the scheduler: Go's `netpoll`, and the timers beside it.

pub mod poll_desc;

use std::collections::HashMap;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};
use std::{io, iter};

use ch09_timers::timers::{TimerKey, Timers};
use ch10_poller_thread::doorbell::Doorbell;

use self::poll_desc::{Closed, Direction, PollDesc};
use crate::platform::descriptor;
use crate::platform::poller::{Poller, Token};
use crate::task::waker::Waker;

/// The doorbell's token. Sockets count up from it.
const DOORBELL: Token = 0;

/// Whether a poll may put the thread to sleep.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    /// Collect what has happened, and return.
    No,
    /// Sleep until an event, a timer or an interruption.
    Yes,
}

/// The poller, the sockets that it watches, and the timers.
pub struct Netpoll {
    /// `None` after shutdown. Sockets may outlive the runtime, and must not keep these open.
    descriptors: RwLock<Option<Descriptors>>,
    sockets: Mutex<Sockets>,
    clock: Mutex<Clock>,
}

struct Descriptors {
    poller: Poller,
    doorbell: Doorbell,
    /// Takes a closed socket's place. Opened early, since `close` must work when nothing else can be.
    placeholder: File,
}

#[derive(Default)]
struct Sockets {
    descs: HashMap<Token, Arc<PollDesc>>,
    /// Tokens are never reused, so a late event for a closed socket finds nothing.
    last_token: Token,
}

#[derive(Default)]
struct Clock {
    timers: Timers<Arc<Waker>>,
    /// Whether a thread has chosen its timeout from `timers`, and will not look at them until then.
    poller_is_asleep: bool,
}

impl Netpoll {
    pub fn new() -> io::Result<Netpoll> {
        let poller = Poller::new()?;
        let doorbell = Doorbell::new(&poller, DOORBELL)?;
        let placeholder = File::open("/dev/null")?;
        Ok(Netpoll {
            descriptors: RwLock::new(Some(Descriptors { poller, doorbell, placeholder })),
            sockets: Mutex::default(),
            clock: Mutex::default(),
        })
    }

    /// Registers a socket, once, for both directions.
    pub fn open(&self, socket: BorrowedFd) -> io::Result<(Token, Arc<PollDesc>)> {
        let descriptors = self.descriptors.read().unwrap();
        let mut sockets = self.sockets.lock().unwrap();
        sockets.last_token += 1;
        let token = sockets.last_token;
        descriptors.as_ref().ok_or(Closed::ByShutdown)?.poller.add(socket, token)?;
        Ok((token, sockets.descs.entry(token).or_default().clone()))
    }

    /// Forgets a socket that is about to be closed.
    pub fn close(&self, socket: BorrowedFd, token: Token) {
        // If this fails, closing the socket takes it out of the poller anyway.
        let _ = self.with_descriptors(|descriptors| descriptors.poller.remove(socket));
        self.sockets.lock().unwrap().descs.remove(&token);
    }

    /// Ends the connection behind `socket`, but keeps its number in use.
    pub fn replace_with_placeholder(&self, socket: BorrowedFd) -> io::Result<()> {
        self.with_descriptors(|ours| descriptor::replace(socket, ours.placeholder.as_fd()))
    }

    /// Arranges for `waker` to be notified at `due`.
    pub fn start_timer(&self, due: Instant, waker: Arc<Waker>) -> TimerKey {
        let mut clock = self.clock.lock().unwrap();
        if clock.poller_is_asleep && clock.timers.earliest().is_none_or(|earliest| due < earliest) {
            self.interrupt();
        }
        clock.timers.start(due, waker)
    }

    /// Forgets a timer, whether or not it has fired.
    pub fn cancel_timer(&self, timer: TimerKey) {
        self.clock.lock().unwrap().timers.cancel(timer);
    }

    /// Ends the sleep of the thread that is in `poll`, or is about to be.
    pub fn interrupt(&self) {
        if let Some(descriptors) = &*self.descriptors.read().unwrap() {
            descriptors.doorbell.ring();
        }
    }

    /// Returns the wakers of those whose wait is over. There may be none, even after sleeping. Any
    /// number of threads may poll at once, but only one with `Wait::Yes`.
    pub fn poll(&self, wait: Wait) -> Vec<Arc<Waker>> {
        let timeout = match wait {
            Wait::No => Some(Duration::ZERO),
            Wait::Yes => self.plan_sleep(),
        };
        let descriptors = self.descriptors.read().unwrap();
        let Some(Descriptors { poller, doorbell, .. }) = &*descriptors else { return Vec::new() };
        let events = poller.wait(timeout).expect("the poller's descriptor is ours alone");
        if events.iter().any(|event| event.token == DOORBELL && event.readable) {
            doorbell.silence();
            if wait == Wait::No {
                // That ring was meant for the sleeper, and an edge goes to one thread only.
                doorbell.ring();
            }
        }
        // `start_timer` takes these two locks in the other order.
        drop(descriptors);
        if wait == Wait::Yes {
            self.clock.lock().unwrap().poller_is_asleep = false;
        }

        let mut woken = self.fire_timers();
        let sockets = self.sockets.lock().unwrap();
        for event in events {
            let Some(desc) = sockets.descs.get(&event.token) else { continue };
            if event.readable {
                woken.extend(desc.slot(Direction::Read).notify());
            }
            if event.writable {
                woken.extend(desc.slot(Direction::Write).notify());
            }
        }
        woken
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

    /// Returns how long it is until the first timer.
    fn plan_sleep(&self) -> Option<Duration> {
        let mut clock = self.clock.lock().unwrap();
        // Under the same lock, so a new timer is either seen here or rings the doorbell.
        clock.poller_is_asleep = true;
        Some(clock.timers.earliest()?.saturating_duration_since(Instant::now()))
    }

    /// The clock decides what is due. A wait can end early, so its ending proves nothing.
    fn fire_timers(&self) -> Vec<Arc<Waker>> {
        let now = Instant::now();
        let timers = &mut self.clock.lock().unwrap().timers;
        iter::from_fn(|| timers.pop_due(now)).collect()
    }
}
