//! The readiness word: one direction of one socket. It is the `rg` or `wg` of Go's `pollDesc`.
//!
//! ```text
//!   EMPTY --register--> a waiter --notify, which takes the waiter--> NOTIFIED
//!   EMPTY --------------------------notify-------------------------> NOTIFIED, so `register` fails
//!   EMPTY <-------------------------clear--------------------------- either
//! ```
//!
//! An edge is reported once, and may come between a task's `EAGAIN` and its park, so news that finds
//! nobody waiting is kept. A close or a new deadline leaves the same mark as an event. That is why
//! we need neither Go's fourth state, `pdWait`, nor its second look at the error flags.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::primitives::AtomicPtr;
use super::word::Word;

const EMPTY: *mut () = ptr::null_mut();
const NOTIFIED: *mut () = ptr::without_provenance_mut(1);

/// There is room for one waiter. Callers take turns by other means.
pub struct WaitSlot<W: Word> {
    word: AtomicPtr<()>,
    waiter: PhantomData<fn(W) -> W>,
}

impl<W: Word> WaitSlot<W> {
    pub fn new() -> WaitSlot<W> {
        WaitSlot { word: AtomicPtr::new(EMPTY), waiter: PhantomData }
    }

    /// Leaves `waiter` to be woken, or returns `false` if there is news already. Either way the
    /// caller must `clear` the slot before it tries its call again.
    #[must_use]
    pub fn register(&self, waiter: W) -> bool {
        let word = waiter.into_word();
        // Release pairs with `notify`, which will use the waiter. A failure passes nothing on.
        let registered = self.word.compare_exchange(EMPTY, word, Release, Relaxed).is_ok();
        if !registered {
            // SAFETY: the word came from `into_word` above, and was never published.
            drop(unsafe { W::from_word(word) });
        }
        registered
    }

    /// Records the news and takes out the waiter, whom the caller must wake.
    #[must_use]
    pub fn notify(&self) -> Option<W> {
        // Acquire pairs with `register`, and Release with `clear`.
        Self::waiter_in(self.word.swap(NOTIFIED, AcqRel))
    }

    /// Consumes the news, or takes back a waiter that was woken by something else.
    pub fn clear(&self) {
        // Acquire pairs with `notify`: we see the close, or the deadline, that it was announcing.
        drop(Self::waiter_in(self.word.swap(EMPTY, Acquire)));
    }

    fn waiter_in(swapped_out: *mut ()) -> Option<W> {
        // SAFETY: any other value is from `register`, and a swap gave it to our caller alone.
        (swapped_out != EMPTY && swapped_out != NOTIFIED)
            .then(|| unsafe { W::from_word(swapped_out) })
    }
}
