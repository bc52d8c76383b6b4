//! A thread that runs tasks: Go's M.

use std::cell::RefCell;
use std::mem;

use crate::processor::Processor;
use crate::scheduler::Scheduler;
use crate::task::Task;

thread_local! {
    /// Where a worker leaves its processor while a task runs, for that task's spawns and wake-ups.
    static PROCESSOR: RefCell<Option<Processor>> = const { RefCell::new(None) };
}

/// Calls `action`, which must not park, with this thread's processor if it has one. Never inlined,
/// since the calling task may have moved.
#[inline(never)]
pub fn with_processor(action: impl FnOnce(Option<&mut Processor>)) {
    PROCESSOR.with_borrow_mut(|processor| action(processor.as_mut()));
}

struct Worker {
    scheduler: &'static Scheduler,
    is_spinning: bool,
}

pub fn run(scheduler: &'static Scheduler) {
    loop {
        let processor = scheduler.idle.wait_for_processor();
        Worker { scheduler, is_spinning: true }.run_tasks(processor);
    }
}

impl Worker {
    /// Runs tasks for as long as there are any: Go's `schedule`.
    fn run_tasks(mut self, mut processor: Processor) {
        while let Some(task) = self.find_task(&mut processor) {
            if self.stop_spinning() {
                self.scheduler.wake_worker_if_needed();
            }
            PROCESSOR.set(Some(processor));
            task.run();
            processor = PROCESSOR.take().expect("it is where we left it");
        }
        self.scheduler.idle.release(processor);
        self.stop_spinning();
        // If a task has slipped in, this offers a processor, and we may well take it ourselves.
        self.scheduler.wake_worker_if_needed();
    }

    /// Looks in each place where a task could be, cheapest first: Go's `findRunnable`.
    fn find_task(&mut self, processor: &mut Processor) -> Option<Box<Task>> {
        if processor.is_time_to_look_around()
            && let Some(task) = processor.take_from_global()
        {
            return Some(task);
        }
        processor.pop().or_else(|| processor.take_from_global()).or_else(|| self.steal(processor))
    }

    fn steal(&mut self, processor: &mut Processor) -> Option<Box<Task>> {
        self.is_spinning = self.is_spinning || self.scheduler.idle.start_spinning();
        if self.is_spinning { processor.steal() } else { None }
    }

    /// Returns whether we were spinning.
    fn stop_spinning(&mut self) -> bool {
        let was_spinning = mem::take(&mut self.is_spinning);
        if was_spinning {
            self.scheduler.idle.stop_spinning();
        }
        was_spinning
    }
}
