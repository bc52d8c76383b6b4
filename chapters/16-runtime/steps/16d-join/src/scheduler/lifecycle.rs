//! The beginning and the end of a task.

use std::io;
use std::sync::Arc;

use super::worker::Worker;
use super::{Scheduler, unpark};
use crate::task::{Body, Task};

/// Makes a task and queues it: Go's `newproc`. It fails only for want of a stack.
pub fn start(scheduler: &Arc<Scheduler>, body: Arc<dyn Body>) -> io::Result<()> {
    scheduler.stacks.reserve()?;
    let mut task = Task::new(scheduler.clone());
    task.set_body(body);
    unpark(task);
    Ok(())
}

/// Clears up after a task that has paused with `Exit`: Go's `goexit0`.
pub fn finish(worker: &Worker, mut task: Task) {
    let scheduler = &worker.scheduler;
    // SAFETY: only the bottom frame is left on it, and that owns nothing.
    let stack = unsafe { task.coroutine.finish() };
    scheduler.stacks.give_back(stack);
}
