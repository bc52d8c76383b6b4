//! A thread that runs tasks: Go's M.

mod search;

use super::Scheduler;
use super::lease::Lease;
use super::processor::Processor;

thread_local! {
    /// Leaked, because sysmon keeps a reference. A worker never ends anyway.
    static LEASE: &'static Lease = Box::leak(Box::default());
}

/// This thread's lease. Never inlined, since the calling task may have moved.
#[inline(never)]
pub fn lease() -> &'static Lease {
    LEASE.with(|lease| *lease)
}

struct Worker {
    scheduler: &'static Scheduler,
    is_spinning: bool,
}

pub fn run(scheduler: &'static Scheduler) {
    scheduler.leases.lock().unwrap().push(lease());
    loop {
        let processor = scheduler.idle.wait_for_processor(scheduler);
        Worker { scheduler, is_spinning: true }.run_tasks(processor);
    }
}

impl Worker {
    /// Runs tasks for as long as there are any, and we keep the processor: Go's `schedule`.
    fn run_tasks(mut self, mut processor: Processor) {
        while let Some(task) = self.find_task(&mut processor) {
            if self.stop_spinning() {
                self.scheduler.wake_worker_if_needed();
            }
            lease().begin(processor);
            task.run();
            match lease().end() {
                Some(still_ours) => processor = still_ours,
                None => return self.scheduler.idle.add_free_worker(),
            }
        }
        self.scheduler.idle.release(processor);
        self.stop_spinning();
        // If a task has slipped in, this offers a processor, and we may well take it ourselves.
        self.scheduler.wake_worker_if_needed();
    }
}
