//! One processor's timers. Its worker fires them while it is busy, and the poller while it is not.

use std::iter;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::timers::{TimerKey, Timers};
use crate::task::waker::Waker;

/// Waking a thread costs as much as firing dozens of timers. So when `CROWD` or more are due within
/// `WINDOW` of the first, the poller sleeps until the last of them.
const CROWD: usize = 8;
const WINDOW: Duration = Duration::from_micros(900);

/// Aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct TimerShard(Mutex<State>);

#[derive(Default)]
struct State {
    timers: Timers<Arc<Waker>>,
    /// The poller will look here again by this time: Go's `pollUntil`. It is under the same lock as
    /// the timers, so a new timer is either seen by `plan_sleep` or interrupts the sleep.
    next_look: Option<Instant>,
}

impl TimerShard {
    /// Starts a timer, and says whether the caller must interrupt the poller.
    pub fn start(&self, due: Instant, waker: Arc<Waker>) -> (TimerKey, bool) {
        let mut state = self.0.lock().unwrap();
        let would_oversleep = state.next_look.is_none_or(|next_look| due < next_look);
        if would_oversleep {
            state.next_look = Some(due);
        }
        (state.timers.start(due, waker), would_oversleep)
    }

    pub fn cancel(&self, key: TimerKey) {
        self.0.lock().unwrap().timers.cancel(key);
    }

    /// The clock decides what is due. A wait can end early, so its ending proves nothing.
    pub fn fire(&self, woken: &mut Vec<Arc<Waker>>) {
        let timers = &mut self.0.lock().unwrap().timers;
        if timers.earliest().is_some() {
            let now = Instant::now();
            woken.extend(iter::from_fn(|| timers.pop_due(now)));
        }
    }

    /// Until when the poller may sleep, as far as this shard is concerned.
    pub fn plan_sleep(&self) -> Option<Instant> {
        let mut state = self.0.lock().unwrap();
        // A look that was promised is kept even if its timer has been cancelled. Otherwise a task
        // that starts and cancels timeouts in a loop would interrupt us for each one.
        let promised = state.next_look.filter(|&next_look| next_look > Instant::now());
        state.next_look = promised.into_iter().chain(state.timers.earliest()).min();
        let first = state.next_look?;
        let mut soon = state.timers.due_by(first.checked_add(WINDOW).unwrap_or(first));
        if soon.clone().nth(CROWD - 1).is_some() { soon.next_back() } else { Some(first) }
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap().timers.count()
    }
}
