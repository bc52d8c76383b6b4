//! The run queue that belongs to no processor.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::task::Runnable;

#[derive(Default)]
pub struct GlobalQueue {
    tasks: Mutex<VecDeque<Runnable>>,
    /// For looking without the lock. Where a stale answer would lose a task, the fences in `Idle`
    /// order it, so it is Relaxed.
    length: AtomicUsize,
}

impl GlobalQueue {
    pub fn is_empty(&self) -> bool {
        self.length.load(Relaxed) == 0
    }

    /// Adds or takes any number of tasks, for the price of one lock.
    pub fn edit<R>(&self, action: impl FnOnce(&mut VecDeque<Runnable>) -> R) -> R {
        let mut tasks = self.tasks.lock().unwrap();
        let result = action(&mut tasks);
        self.length.store(tasks.len(), Relaxed);
        result
    }
}
