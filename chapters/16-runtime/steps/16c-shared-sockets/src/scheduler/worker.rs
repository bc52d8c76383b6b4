//! A thread that runs tasks: Go's M.

mod search;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{process, ptr};

use super::Scheduler;
use super::lease::Lease;
use super::processor::Processor;
use crate::task::{Pause, Task};

thread_local! {
    static WORKER: Cell<*const Worker> = const { Cell::new(ptr::null()) };
}

/// Lends `action` this thread's worker, if it is one. `action` must not switch.
pub fn with_worker<R>(action: impl FnOnce(Option<&Worker>) -> R) -> R {
    /// Never inlined, since the calling task may have moved.
    #[inline(never)]
    fn this_threads_worker() -> *const Worker {
        WORKER.get()
    }
    // SAFETY: `enter` keeps the worker alive for as long as the pointer is set.
    action(unsafe { this_threads_worker().as_ref() })
}

pub struct Worker {
    pub scheduler: Arc<Scheduler>,
    pub lease: Arc<Lease>,
    is_spinning: Cell<bool>,
}

pub fn run(scheduler: &Arc<Scheduler>) {
    Worker::enter(scheduler, |worker| {
        scheduler.leases.lock().unwrap().push(worker.lease.clone());
        loop {
            let processor = scheduler.idle.wait_for_processor(scheduler);
            worker.is_spinning.set(true);
            worker.run_tasks(processor);
        }
    });
}

impl Worker {
    /// Makes this thread a worker for as long as `body` runs.
    fn enter(scheduler: &Arc<Scheduler>, body: impl FnOnce(&Worker)) {
        let worker = Worker {
            scheduler: scheduler.clone(),
            lease: Arc::default(),
            is_spinning: Cell::new(false),
        };
        WORKER.set(&worker);
        // A panic here is a bug in the scheduler, and would leave the thread-local dangling.
        catch_unwind(AssertUnwindSafe(|| body(&worker))).unwrap_or_else(|_| process::abort());
        WORKER.set(ptr::null());
    }

    /// Runs tasks for as long as there are any, and we keep the processor: Go's `schedule`.
    fn run_tasks(&self, mut processor: Processor) {
        while let Some(task) = self.find_task(&mut processor) {
            match self.give_turn(task, processor) {
                Some(still_ours) => processor = still_ours,
                None => return,
            }
        }
        self.release(processor);
    }

    /// Runs one task until it pauses. Returns the processor, unless sysmon has taken it meanwhile.
    fn give_turn(&self, mut task: Box<Task>, processor: Processor) -> Option<Processor> {
        let scheduler = &self.scheduler;
        if self.stop_spinning() {
            scheduler.wake_worker_if_needed();
        }
        self.lease.begin(processor);
        let pause = self.execute(&mut task);
        let Some(mut processor) = self.lease.end() else {
            // First, so that queueing the task offers us a processor and does not start a thread.
            scheduler.idle.add_free_worker();
            self.settle(task, pause, None);
            return None;
        };
        self.settle(task, pause, Some(&mut processor));
        Some(processor)
    }

    /// Gives up a processor for which there is no task.
    fn release(&self, processor: Processor) {
        self.scheduler.idle.release(processor);
        self.stop_spinning();
        // If a task has slipped in, this offers a processor, and we may well take it ourselves.
        self.scheduler.wake_worker_if_needed();
    }

    fn execute(&self, task: &mut Task) -> Pause {
        task.run(|| self.scheduler.stacks.take())
    }

    /// Does what a task asked for when it paused. It could not while it was on its own stack.
    fn settle(&self, mut task: Box<Task>, pause: Pause, processor: Option<&mut Processor>) {
        let task = match pause {
            Pause::Yield | Pause::Preempt => task,
            Pause::Park => {
                let slot = ptr::from_ref(&task.waker.slot);
                // SAFETY: the task keeps its waker alive, and giving it away is the last that
                // `commit` does with the slot.
                let Some(refused) = unsafe { &*slot }.commit(task) else { return };
                refused
            }
            Pause::Exit => {
                // SAFETY: only the bottom frame is left on the stack, and that owns nothing.
                return self.scheduler.stacks.give_back(unsafe { task.coroutine.finish() });
            }
        };
        match (processor, pause) {
            (Some(processor), Pause::Park) => processor.push_next(task),
            // No worker is woken, since this one is about to look for a task itself.
            (Some(processor), Pause::Yield) => processor.push([task]),
            // The global queue, so that it waits behind everyone, and on any processor.
            _ => self.scheduler.inject([task]),
        }
    }
}
