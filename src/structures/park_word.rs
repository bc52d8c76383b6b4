//! Whether a task is parked, and whether someone has asked for it to be woken.
//!
//! ```text
//!   RUNNING --commit--> PARKED --wake, and the waker queues it--> NOTIFIED
//!   RUNNING ---------------------wake---------------------------> NOTIFIED, so `commit` fails
//!   RUNNING <-------------------resume--------------------------- NOTIFIED
//! ```
//!
//! In the chapters a parked task is owned by the one slot that it waits in. Here its timer, its
//! channels and shutdown each hold a reference, and this word picks the one that gets to queue it.
//! A wake-up can be left over from an earlier wait, so whoever parks must check why it woke.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::primitives::AtomicU8;

const RUNNING: u8 = 0;
const PARKED: u8 = 1;
const NOTIFIED: u8 = 2;

#[derive(Default)]
pub struct ParkWord(AtomicU8);

impl ParkWord {
    /// Parks a task that has already left its stack. Returns `false` if it has been woken in the
    /// meantime, and then the caller must queue it.
    #[must_use]
    pub fn commit(&self) -> bool {
        // Release pairs with `wake`: whoever queues the task sees its stack as we left it. A failure
        // passes nothing to anyone.
        self.0.compare_exchange(RUNNING, PARKED, Release, Relaxed).is_ok()
    }

    /// Returns `true` if the task was parked, and then the caller must queue it.
    #[must_use]
    pub fn wake(&self) -> bool {
        // Acquire pairs with `commit`, and Release with `resume`.
        self.0.swap(NOTIFIED, AcqRel) == PARKED
    }

    pub fn is_parked(&self) -> bool {
        // Acquire pairs with `commit`: we see what the task said that it was waiting for.
        self.0.load(Acquire) == PARKED
    }

    /// Called by the task when it runs again, before it looks at what it was waiting for.
    pub fn resume(&self) {
        // Acquire pairs with `wake`. A plain store could erase a second wake-up without seeing what
        // that waker had done.
        self.0.swap(RUNNING, Acquire);
    }
}
