//! The scheduler's semaphore, for programs to use.

use std::mem;
use std::sync::Arc;

use crate::scheduler::semaphore;
use crate::scheduler::shutdown::unwind::stop_in_place_if_asked;
use crate::task::status::WaitReason;

/// Lets only so many tasks do something at once. No waiter starves.
pub struct Semaphore(semaphore::Semaphore);

/// Goes back to its semaphore when it is dropped.
#[must_use = "the permit goes back as soon as this is dropped"]
pub struct Permit<'a> {
    _permit: semaphore::Permit<'a>,
}

/// A permit that can be moved into a new task.
#[must_use = "the permit goes back as soon as this is dropped"]
pub struct OwnedPermit(Arc<Semaphore>);

impl Semaphore {
    /// Makes one with so many permits free. It panics at more than `u32::MAX`.
    pub const fn new(permits: usize) -> Semaphore {
        assert!(permits <= u32::MAX as usize, "netpoller: too many permits for a semaphore");
        Semaphore(semaphore::Semaphore::new(permits))
    }

    /// Waits for a permit.
    pub fn acquire(&self) -> Permit<'_> {
        Permit { _permit: self.0.acquire(WaitReason::Permit) }
    }

    /// The same, for a permit that does not borrow.
    pub fn acquire_owned(self: &Arc<Self>) -> OwnedPermit {
        mem::forget(self.acquire());
        OwnedPermit(self.clone())
    }

    /// Takes a permit only if that needs no waiting.
    pub fn try_acquire(&self) -> Option<Permit<'_>> {
        stop_in_place_if_asked();
        Some(Permit { _permit: self.0.try_acquire()? })
    }
}

impl Drop for OwnedPermit {
    fn drop(&mut self) {
        self.0.0.release();
    }
}
