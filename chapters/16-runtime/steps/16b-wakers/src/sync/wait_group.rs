//! Waiting until some number of jobs are done.

use std::sync::{Arc, Mutex};

use crate::scheduler::park::{park_until, wake, waker};
use crate::scheduler::preempt::safe_point;
use crate::task::waker::Waker;

/// A count of unfinished jobs, and the tasks that are waiting for it to reach zero.
#[derive(Default)]
pub struct WaitGroup {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    unfinished: usize,
    waiters: Vec<Arc<Waker>>,
    /// How often the count has come down to zero.
    zeros: u64,
}

impl WaitGroup {
    /// Counts `jobs` more. Call it before spawning them, or `wait` may see zero too soon.
    pub fn add(&self, jobs: usize) {
        self.state.lock().unwrap().unfinished += jobs;
    }

    /// Counts one job as done.
    pub fn done(&self) {
        let mut state = self.state.lock().unwrap();
        state.unfinished = state.unfinished.checked_sub(1).expect("more `done`s than jobs");
        if state.unfinished == 0 {
            state.zeros += 1;
            state.waiters.drain(..).for_each(wake);
        }
    }

    /// Waits until every job is done.
    pub fn wait(&self) {
        safe_point();
        let mut state = self.state.lock().unwrap();
        if state.unfinished > 0 {
            state.waiters.push(waker());
            let zeros = state.zeros;
            drop(state);
            while self.state.lock().unwrap().zeros == zeros {
                park_until(None);
            }
        }
    }
}
