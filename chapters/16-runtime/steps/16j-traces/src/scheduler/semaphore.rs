//! A count of permits, and a queue of those who want one. With one permit it is a lock.
//!
//! Handing each permit to the first waiter is fair, but the permit lies unused until that waiter
//! runs, and everyone else queues up meanwhile. Letting anyone take it is fast, but can starve a
//! waiter. So a waiter is first only woken, to compete. If it loses it goes back to the front, and
//! is handed the next permit. Go's `sync.Mutex` makes the same change of mind after a millisecond.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::park::{park_until, wake, waker};
use super::preempt::{has_news, safe_point, safe_point_holding};
use crate::clock::has_passed;
use crate::task::status::WaitReason;
use crate::task::waker::Waker;
use crate::wait_list::{Key, WaitList};

/// The low bit of the state, changed only under the lock. The other bits count free permits.
const HAS_WAITERS: usize = 1;
const PERMIT: usize = 2;

pub struct Semaphore {
    state: AtomicUsize,
    waiters: Mutex<WaitList<Waiter>>,
}

struct Waiter {
    /// Taken when this waiter is served.
    waker: Option<Arc<Waker>>,
    has_lost_once: bool,
}

/// Goes back to its semaphore when dropped.
pub struct Permit<'a>(&'a Semaphore);

impl Semaphore {
    pub const fn new(permits: usize) -> Semaphore {
        Semaphore {
            state: AtomicUsize::new(permits * PERMIT),
            waiters: Mutex::new(WaitList::new()),
        }
    }

    #[allow(deprecated, reason = "`fetch_update` has a new name from Rust 1.95")]
    pub fn try_acquire(&self) -> Option<Permit<'_>> {
        // Acquire pairs with `release`: we see what the last holder did.
        let take = || self.state.fetch_update(Acquire, Relaxed, |state| state.checked_sub(PERMIT));
        take().ok().map(|_| Permit(self))
    }

    pub fn acquire(&self, reason: WaitReason) -> Permit<'_> {
        // We ask after taking the permit, which may be free only because of shutdown.
        if let Some(permit) = self.try_acquire()
            && !has_news()
        {
            return permit;
        }
        safe_point();
        self.acquire_by(None, reason).expect("only a deadline ends the wait")
    }

    /// Queues for a permit, and gives up at `deadline`.
    pub fn acquire_by(&self, deadline: Option<Instant>, reason: WaitReason) -> Option<Permit<'_>> {
        let mut has_lost_once = false;
        let permit = loop {
            let key = match self.enqueue(has_lost_once) {
                Ok(key) => key,
                Err(permit) => break permit,
            };
            park_until(deadline, reason);
            let was_served = self.waiters.lock().unwrap().remove(key).waker.is_none();
            if was_served && has_lost_once {
                break Permit(self);
            }
            if was_served {
                // We must try, even if our time is up, since no other waiter has been told.
                match self.try_acquire() {
                    Some(permit) => break permit,
                    None => has_lost_once = true,
                }
            }
            safe_point();
            if has_passed(deadline) {
                return None;
            }
        };
        // The last holder may have let go only because shutdown unwound it.
        safe_point_holding(Some(permit))
    }

    /// Gives a permit back.
    #[allow(deprecated, reason = "`fetch_update` has a new name from Rust 1.95")]
    pub fn release(&self) {
        let if_nobody_waits = |state| (state & HAS_WAITERS == 0).then_some(state + PERMIT);
        // Release pairs with `try_acquire`, here and below. A permit that is handed over goes
        // under the lock.
        if self.state.fetch_update(Release, Relaxed, if_nobody_waits).is_ok() {
            return;
        }
        let mut waiters = self.waiters.lock().unwrap();
        let first = waiters.serve_first();
        if !first.as_ref().is_some_and(|first| first.has_lost_once) {
            self.state.fetch_add(PERMIT, Release);
        }
        let waker = first.and_then(|first| first.waker.take());
        if waiters.is_empty() {
            self.state.fetch_and(!HAS_WAITERS, Relaxed);
        }
        drop(waiters);
        waker.into_iter().for_each(wake);
    }

    /// Joins the queue, unless a permit has come free.
    fn enqueue(&self, has_lost_once: bool) -> Result<Key, Permit<'_>> {
        let mut waiters = self.waiters.lock().unwrap();
        // From here on every `release` takes the lock, so none can slip by unseen. Relaxed is
        // enough, because changes to one word have one order.
        self.state.fetch_or(HAS_WAITERS, Relaxed);
        if let Some(permit) = self.try_acquire() {
            return Err(permit);
        }
        let waiter = Waiter { waker: Some(waker()), has_lost_once };
        Ok(if has_lost_once { waiters.push_front(waiter) } else { waiters.push_back(waiter) })
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.release();
    }
}
