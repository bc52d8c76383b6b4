//! The beginning of a task.

use std::io;
use std::sync::Arc;

use super::{Scheduler, unpark};
use crate::task::{Body, Task};

/// Makes a task and queues it: Go's `newproc`. It fails only for want of a stack.
pub fn start_task(scheduler: &Arc<Scheduler>, body: Arc<dyn Body>) -> io::Result<()> {
    scheduler.stacks.reserve()?;
    let mut task = Task::new(scheduler.clone());
    task.set_body(body);
    unpark(task);
    Ok(())
}
