//! A task that is waiting for other tasks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use crate::time::wait_until;
use crate::unpark;
use crate::wait_slot::WaitSlot;

/// One wait by one task, which may be queued on several channels at once.
#[derive(Default)]
pub struct Waiter {
    is_claimed: AtomicBool,
    slot: Arc<WaitSlot>,
}

impl Waiter {
    /// Only the first caller gets `true`, and with it the right to say how this wait ends. That is
    /// why a `select!` completes exactly one case. It is Go's `selectDone`.
    pub fn claim(&self) -> bool {
        // Relaxed has no partner: what a claimant passes on goes under the channel's lock.
        !self.is_claimed.swap(true, Relaxed)
    }

    pub fn wake(&self) {
        if let Some(task) = self.slot.notify() {
            unpark(task);
        }
    }

    pub fn wait(&self, deadline: Option<Instant>) {
        wait_until(&self.slot, deadline);
    }
}
