//! A count of permits and a queue of those who want one. It never waits itself.
//!
//! Handing each permit to the first waiter is fair, but the permit lies unused until that waiter
//! runs, and everyone else queues up meanwhile. Letting anyone take it is fast, but can starve a
//! waiter. So a waiter is first only woken, to compete. If it loses it goes back to the front, and
//! is handed the next permit. Go's `sync.Mutex` makes the same change of mind after a millisecond.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::primitives::{AtomicUsize, Mutex};
use super::wait_list::{Key, WaitList};

/// The low bit of the state, changed only under the lock. The other bits count free permits.
const HAS_WAITERS: usize = 1;
const PERMIT: usize = 2;

pub struct Semaphore<W> {
    state: AtomicUsize,
    waiters: Mutex<WaitList<Waiter<W>>>,
}

struct Waiter<W> {
    /// Taken when this waiter is served.
    waker: Option<W>,
    has_lost_once: bool,
}

/// Why a waiter woke.
#[derive(PartialEq)]
pub enum Outcome {
    /// It has a permit.
    Granted,
    /// A permit came free. It must try for it, since no other waiter has been told.
    Invited,
    /// For some other reason.
    Nothing,
}

impl<W> Semaphore<W> {
    pub const fn new(permits: usize) -> Semaphore<W> {
        Semaphore {
            state: AtomicUsize::new(permits * PERMIT),
            waiters: Mutex::new(WaitList::new()),
        }
    }

    pub fn try_acquire(&self) -> bool {
        // Acquire pairs with `release`: we see what the last holder did.
        self.state.fetch_update(Acquire, Relaxed, |state| state.checked_sub(PERMIT)).is_ok()
    }

    /// Joins the queue, unless a permit has come free. Then it takes that, and returns `None`.
    pub fn enqueue(&self, waker: W, has_lost_once: bool) -> Option<Key> {
        let mut waiters = self.waiters.lock().unwrap();
        // From here on every `release` takes the lock, so none can slip by unseen. Relaxed is
        // enough, because changes to one word have one order.
        self.state.fetch_or(HAS_WAITERS, Relaxed);
        if self.try_acquire() {
            return None;
        }
        let waiter = Waiter { waker: Some(waker), has_lost_once };
        Some(if has_lost_once { waiters.push_front(waiter) } else { waiters.push_back(waiter) })
    }

    pub fn withdraw(&self, key: Key) -> Outcome {
        match self.waiters.lock().unwrap().remove(key) {
            Waiter { waker: Some(_), .. } => Outcome::Nothing,
            Waiter { has_lost_once: true, .. } => Outcome::Granted,
            Waiter { has_lost_once: false, .. } => Outcome::Invited,
        }
    }

    /// Gives a permit back, and returns the waiter whom the caller must wake.
    #[must_use]
    pub fn release(&self) -> Option<W> {
        let if_nobody_waits = |state| (state & HAS_WAITERS == 0).then_some(state + PERMIT);
        // Release pairs with `try_acquire`, here and below. A grant goes under the lock.
        self.state.fetch_update(Release, Relaxed, if_nobody_waits).err()?;

        let mut waiters = self.waiters.lock().unwrap();
        let first = waiters.serve_first();
        if !first.as_ref().is_some_and(|first| first.has_lost_once) {
            self.state.fetch_add(PERMIT, Release);
        }
        let waker = first.and_then(|first| first.waker.take());
        if waiters.is_empty() {
            self.state.fetch_and(!HAS_WAITERS, Relaxed);
        }
        waker
    }
}
