//! Workers that are left over from a burst of blocking calls.
//!
//! A worker that has lost its processor has been replaced, so it waits here. It is called up in
//! place of a new thread, and the newest goes first. So a trickle of work keeps using the same few
//! threads, and the others are left alone for long enough to retire.

use std::sync::Mutex;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::platform::thread::has_children;
use crate::task::visits::Host;

/// How long a worker waits to be called up.
const RETIRE_AFTER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Reserve(Mutex<State>);

#[derive(Default)]
struct State {
    workers: Vec<Thread>,
    is_halted: bool,
}

impl Reserve {
    /// Adds the calling worker, which must then go on to `wait`.
    pub fn enlist(&self) {
        let mut state = self.0.lock().unwrap();
        if !state.is_halted {
            state.workers.push(thread::current());
        }
    }

    /// Returns `true` when the caller is called up, or `false` if it should retire.
    pub fn wait(&self, host: &Host) -> bool {
        let this = thread::current().id();
        let since = Instant::now();
        loop {
            let mut state = self.0.lock().unwrap();
            let Some(place) = state.workers.iter().rposition(|it| it.id() == this) else {
                return true;
            };
            let has_guests = host.has_guests();
            let time_left = RETIRE_AFTER.checked_sub(since.elapsed());
            if time_left.is_none() && !has_guests && !has_children() {
                state.workers.remove(place);
                return false;
            }
            drop(state);
            if has_guests {
                thread::park();
            } else {
                thread::park_timeout(time_left.unwrap_or(RETIRE_AFTER));
            }
        }
    }

    /// Wakes one, and says whether there was one.
    pub fn call_up(&self) -> bool {
        let Some(worker) = self.0.lock().unwrap().workers.pop() else { return false };
        worker.unpark();
        true
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().unwrap().workers.is_empty()
    }

    /// Calls them all up, now and from now on, to find that the runtime has halted.
    pub fn halt(&self) {
        self.0.lock().unwrap().is_halted = true;
        while self.call_up() {}
    }
}
