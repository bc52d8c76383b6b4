//! Waiting until some number of jobs are done.

use std::iter;
use std::sync::{Arc, Mutex};

use crate::scheduler::park::{park_until, wake, waker};
use crate::scheduler::preempt::safe_point;
use crate::task::waker::Waker;
use crate::wait_list::WaitList;

/// A count of unfinished jobs, and the tasks that are waiting for it to reach zero.
#[derive(Clone, Default)]
pub struct WaitGroup {
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    unfinished: usize,
    /// A waiter whose waker has been taken saw a zero, even if the count has gone up again since.
    waiters: WaitList<Option<Arc<Waker>>>,
}

impl WaitGroup {
    /// Counts `jobs` more. Call it before spawning them, or `wait` may see zero too soon.
    pub fn add(&self, jobs: usize) {
        self.state.lock().unwrap().unfinished += jobs;
    }

    /// Counts one job as done. It panics if there is none.
    #[track_caller]
    pub fn done(&self) {
        let mut state = self.state.lock().unwrap();
        let Some(unfinished) = state.unfinished.checked_sub(1) else {
            drop(state);
            panic!("netpoller: WaitGroup::done was called more often than add allowed for");
        };
        state.unfinished = unfinished;
        if unfinished == 0 {
            let waiters: Vec<_> = iter::from_fn(|| state.waiters.serve_first()?.take()).collect();
            drop(state);
            waiters.into_iter().for_each(wake);
        }
    }

    /// Waits until every job is done.
    pub fn wait(&self) {
        let mut saw_zero = false;
        loop {
            safe_point();
            let mut state = self.state.lock().unwrap();
            if saw_zero || state.unfinished == 0 {
                break;
            }
            let key = state.waiters.push_back(Some(waker()));
            drop(state);
            park_until(None);
            saw_zero = self.state.lock().unwrap().waiters.remove(key).is_none();
        }
        // The jobs may be done only because shutdown unwound them.
        safe_point();
    }
}
