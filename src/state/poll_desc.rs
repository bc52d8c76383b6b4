//! Where a socket's events meet those who wait for them: Go's `pollDesc` and `fdMutex` in one.
//!
//! The plain atomics here are Relaxed. Whoever changes one then notifies the slot, and whoever waits
//! clears the slot before reading them again, so the slot's orderings carry them.

use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use super::clock::NEVER;
use super::waker::Waker;
use crate::platform::poller::Event;
use crate::structures::semaphore::Semaphore;
use crate::structures::wait_slot::WaitSlot;

const OPEN: u8 = 0;

/// Why a socket can no longer be used.
#[derive(Clone, Copy)]
pub enum End {
    Closed = 1,
    RuntimeGone,
}

pub struct PollDesc {
    /// Accepting counts as reading.
    pub read: Side,
    pub write: Side,
    end: AtomicU8,
    /// Whether an event has ever been about more than data and room. See `NetFd::read_stream`.
    has_had_odd_event: AtomicBool,
}

/// One direction of a socket.
pub struct Side {
    /// The slot holds one waiter, so callers take turns: Go's `rsema` or `wsema`.
    pub turn: Semaphore<Waker>,
    pub slot: WaitSlot<Waker>,
    /// Go's way: a moment after which every call fails, until the deadline is moved.
    pub deadline: AtomicU64,
    /// std's way: how many nanoseconds any one call may wait.
    pub timeout: AtomicU64,
    /// Whether the next call would only get `EAGAIN`. It belongs to whoever has the turn.
    pub is_drained: AtomicBool,
}

impl PollDesc {
    pub fn new() -> PollDesc {
        let side = || Side {
            turn: Semaphore::new(1),
            slot: WaitSlot::new(),
            deadline: AtomicU64::new(NEVER),
            timeout: AtomicU64::new(NEVER),
            is_drained: AtomicBool::new(false),
        };
        PollDesc {
            read: side(),
            write: side(),
            end: AtomicU8::new(OPEN),
            has_had_odd_event: AtomicBool::new(false),
        }
    }

    pub fn deliver(&self, event: &Event, woken: &mut Vec<Waker>) {
        if event.is_odd {
            self.has_had_odd_event.store(true, Relaxed);
        }
        if event.readable {
            woken.extend(self.read.slot.notify());
        }
        if event.writable {
            woken.extend(self.write.slot.notify());
        }
    }

    pub fn has_had_odd_event(&self) -> bool {
        self.has_had_odd_event.load(Relaxed)
    }

    pub fn check_open(&self) -> io::Result<()> {
        match self.end.load(Relaxed) {
            OPEN => Ok(()),
            end if end == End::Closed as u8 => Err(End::Closed.into()),
            _ => Err(End::RuntimeGone.into()),
        }
    }

    /// Makes every call fail from now on, and returns those who were waiting. It works only once.
    pub fn end(&self, why: End) -> io::Result<impl Iterator<Item = Waker> + use<>> {
        if self.end.compare_exchange(OPEN, why as u8, Relaxed, Relaxed).is_err() {
            self.check_open()?;
        }
        Ok([self.read.slot.notify(), self.write.slot.notify()].into_iter().flatten())
    }
}

impl From<End> for io::Error {
    fn from(why: End) -> io::Error {
        let message = match why {
            End::Closed => "netpoller: this socket has been closed",
            End::RuntimeGone => "netpoller: this socket's runtime has shut down",
        };
        io::Error::new(ErrorKind::NotConnected, message)
    }
}
