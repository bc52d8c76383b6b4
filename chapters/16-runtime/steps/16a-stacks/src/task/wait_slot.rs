//! A place for one task to wait.
//!
//! The news can now come from another thread at any moment, and the worst moment is after the task
//! has seen `EAGAIN` and before it has parked. An edge is reported once, so news that finds nobody
//! waiting must be kept. One atomic word holds all three cases:
//!
//! ```text
//!            the task parks                notify, which takes the task
//!   EMPTY ---------------------> a task ------------------------------> NOTIFIED
//!   EMPTY -------------------------- notify --------------------------> NOTIFIED
//!   EMPTY <-------------------- `wait` returns ------------------------ NOTIFIED
//! ```
//!
//! Go calls these `pdNil` and `pdReady`, and has a fourth state, `pdWait`, for a task on its way to
//! parking. It needs that because its timeouts leave no mark on an empty slot. Ours leave the same
//! mark as an event does, which at worst costs one more `EAGAIN`.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::task::{Task, park};

const EMPTY: *mut Task = ptr::null_mut();

/// No allocation has the address 1.
const NOTIFIED: *mut Task = ptr::without_provenance_mut(1);

/// Holds a parked task until someone has news for it: the `rg` or `wg` of Go's `pollDesc`.
#[derive(Default)]
pub struct WaitSlot {
    word: AtomicPtr<Task>,
}

impl WaitSlot {
    /// Parks the running task here, unless there has been news since it last waited.
    pub fn wait(self: &Arc<WaitSlot>) {
        let slot = self.clone();
        park(move |task| slot.commit(task));
        // Acquire pairs with `notify`: we see whatever the notifier did first.
        let consumed = self.word.compare_exchange(NOTIFIED, EMPTY, Acquire, Relaxed);
        assert!(consumed.is_ok(), "two tasks are waiting for the same thing");
    }

    /// Leaves the task in the slot, or gives it back if the news got here first.
    fn commit(&self, task: Box<Task>) -> Option<Box<Task>> {
        let task = Box::into_raw(task);
        // Release pairs with `notify`: whoever takes the task sees its stack as we left it. A
        // failure passes nothing to anyone.
        let refused = self.word.compare_exchange(EMPTY, task, Release, Relaxed).is_err();
        // SAFETY: the pointer came from `into_raw` above, and was never published.
        refused.then(|| unsafe { Box::from_raw(task) })
    }

    /// Records the news and takes out the waiting task, which the caller must get run.
    #[must_use]
    pub fn notify(&self) -> Option<Box<Task>> {
        // Acquire pairs with `commit`, and Release with `wait`.
        let found = self.word.swap(NOTIFIED, AcqRel);
        // SAFETY: any other value is a box from `commit`, and the swap gave it to us alone.
        (found != EMPTY && found != NOTIFIED).then(|| unsafe { Box::from_raw(found) })
    }
}
