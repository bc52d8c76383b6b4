//! The beginning of a task.

use std::io;
use std::panic::Location;
use std::sync::Arc;

use super::shutdown::unwind::who_is_clearing_up;
use super::worker::with_worker;
use super::{Scheduler, unpark};
use crate::task::registry::Record;
use crate::task::{Body, Task};

/// Makes a task and queues it, and returns its id: Go's `newproc`. It fails only for want of a stack.
pub fn start_task(
    scheduler: &Arc<Scheduler>,
    body: Arc<dyn Body>,
    spawned_at: &'static Location<'static>,
) -> io::Result<u64> {
    scheduler.stacks.reserve()?;
    let mut task = Task::new(scheduler.clone());
    let shard = with_worker(|worker| {
        worker.filter(|worker| worker.belongs_to(scheduler)).map_or(0, |worker| worker.shard.get())
    });
    let id = scheduler.registry.next_id();
    task.id = id;
    task.waker.spare_for(who_is_clearing_up(scheduler));
    // SAFETY: the body is new, and the record that keeps it stays until the task has ended.
    unsafe { task.set_body(Arc::as_ptr(&body)) };
    let record = Record { id, spawned_at, waker: task.waker.clone(), body };
    task.entry = scheduler.registry.insert(shard, record);
    unpark(task);
    Ok(id)
}
