//! The beginning of a task.

use std::io;
use std::panic::Location;
use std::sync::Arc;

use super::shutdown::unwind::who_is_clearing_up;
use super::worker::with_worker;
use super::{Scheduler, unpark};
use crate::task::registry::Record;
use crate::task::status::Activity;
use crate::task::{Body, Task};
use crate::trace::Event;

/// Makes a task and queues it, and returns its id: Go's `newproc`. It fails only for want of a stack.
pub fn start_task(
    scheduler: &Arc<Scheduler>,
    body: Arc<dyn Body>,
    spawned_at: &'static Location<'static>,
    is_duty: bool,
) -> io::Result<u64> {
    let (mut task, shard) =
        with_worker(|worker| match worker.filter(|worker| worker.belongs_to(scheduler)) {
            Some(worker) => Ok((worker.cache.new_task(scheduler)?, worker.shard.get())),
            None => scheduler.stacks.reserve().map(|()| (Task::new(scheduler.clone()), 0)),
        })?;
    let id = scheduler.registry.next_id();
    task.id = id;
    task.waker.spare_for(if is_duty { Some(id) } else { who_is_clearing_up(scheduler) });
    // SAFETY: the body is new, and the record that keeps it stays until the task has ended.
    unsafe { task.set_body(Arc::as_ptr(&body)) };
    if let Some(entry) = task.entry {
        scheduler.registry.reuse(entry, id, spawned_at, body);
    } else {
        task.waker.status.set(Activity::Runnable);
        let record = Record { id, spawned_at, waker: task.waker.clone(), body };
        task.entry = Some(scheduler.registry.insert(shard, record));
    }
    scheduler.trace(Event::Spawn { task: id });
    unpark(task);
    Ok(id)
}
