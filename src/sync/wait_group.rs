//! Waiting for a count to reach zero.

use std::sync::{Arc, Mutex};
use std::{fmt, iter};

use crate::scheduler::park::{park_until, safe_point, waker};
use crate::scheduler::ready::wake;
use crate::state::clock::NEVER;
use crate::state::status::Wait;
use crate::state::waker::Waker;
use crate::structures::wait_list::WaitList;

/// A count of unfinished work, as in Go. Clones share the count, and dropping one does not change it.
///
/// ```
/// # let example = || {
/// let group = netpoller::sync::WaitGroup::new();
/// group.add(3);
/// for _ in 0..3 {
///     let group = group.clone();
///     netpoller::spawn(move || group.done());
/// }
/// group.wait();
/// # };
/// # unsafe { netpoller::Runtime::new().run(example) }.unwrap();
/// ```
#[derive(Clone)]
pub struct WaitGroup(Arc<Mutex<State>>);

struct State {
    count: usize,
    /// A waiter whose waker has been taken saw a zero, even if the count has gone up again since.
    waiters: WaitList<Option<Waker>>,
}

impl WaitGroup {
    /// Makes one whose count is zero.
    pub fn new() -> WaitGroup {
        WaitGroup(Arc::new(Mutex::new(State { count: 0, waiters: WaitList::new() })))
    }

    /// Raises the count. Do it before you start the work, or `wait` may not wait for it.
    pub fn add(&self, count: usize) {
        self.0.lock().unwrap().count += count;
    }

    /// Lowers the count by one.
    ///
    /// # Panics
    ///
    /// If it is zero already.
    #[track_caller]
    pub fn done(&self) {
        let mut state = self.0.lock().unwrap();
        let Some(count) = state.count.checked_sub(1) else {
            drop(state);
            panic!("netpoller: WaitGroup::done was called more often than add allowed for");
        };
        state.count = count;
        if count == 0 {
            let waiters: Vec<Waker> =
                iter::from_fn(|| state.waiters.serve_first()?.take()).collect();
            drop(state);
            waiters.into_iter().for_each(wake);
        }
    }

    /// Waits until the count is zero.
    pub fn wait(&self) {
        self.wait_as(Wait::Group);
    }

    pub(crate) fn wait_as(&self, wait: Wait) {
        let mut saw_zero = false;
        loop {
            // Also after the last wait: the work may be done only because shutdown unwound it.
            safe_point();
            let mut state = self.0.lock().unwrap();
            if saw_zero || state.count == 0 {
                return;
            }
            let key = state.waiters.push_back(Some(waker()));
            drop(state);
            park_until(NEVER, wait);
            saw_zero = self.0.lock().unwrap().waiters.remove(key).is_none();
        }
    }
}

impl Default for WaitGroup {
    fn default() -> WaitGroup {
        WaitGroup::new()
    }
}

impl fmt::Debug for WaitGroup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let count = self.0.lock().unwrap().count;
        formatter.debug_struct("WaitGroup").field("count", &count).finish()
    }
}
