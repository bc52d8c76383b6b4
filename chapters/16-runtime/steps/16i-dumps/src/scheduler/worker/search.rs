//! Finding a worker its next task.

use super::Worker;
use crate::scheduler::processor::Processor;
use crate::task::Task;

impl Worker {
    /// The next task that is not the unwinder's.
    pub(super) fn find_task(&self, processor: &mut Processor) -> Option<Box<Task>> {
        loop {
            let task = self.search(processor)?;
            if let Some(task) = self.scheduler.shutdown.unwinder.take_its_own(task) {
                return Some(task);
            }
        }
    }

    /// Looks in each place where a task could be, cheapest first: Go's `findRunnable`.
    fn search(&self, processor: &mut Processor) -> Option<Box<Task>> {
        let scheduler = &self.scheduler;
        if processor.is_time_to_look_around(scheduler.sysmon.tick()) {
            // Nobody else polls for a runtime whose workers are all busy.
            let with_sockets = processor.is_time_to_poll();
            self.poll(processor, with_sockets);
            if let Some(task) = processor.take_from_global(scheduler) {
                return Some(task);
            }
        }
        processor
            .pop()
            .or_else(|| processor.take_from_global(scheduler))
            .or_else(|| {
                self.poll(processor, true);
                processor.pop()
            })
            .or_else(|| self.steal(processor))
    }

    fn steal(&self, processor: &mut Processor) -> Option<Box<Task>> {
        self.is_spinning.update(|is_spinning| is_spinning || self.scheduler.idle.start_spinning());
        if self.is_spinning.get() { processor.steal(&self.scheduler) } else { None }
    }

    /// Returns whether we were spinning.
    pub(super) fn stop_spinning(&self) -> bool {
        let was_spinning = self.is_spinning.take();
        if was_spinning {
            self.scheduler.idle.stop_spinning();
        }
        was_spinning
    }
}
