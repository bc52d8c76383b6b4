//! Finding a worker its next task.

use std::mem;

use super::Worker;
use crate::scheduler::processor::Processor;
use crate::task::Task;

impl Worker {
    /// Looks in each place where a task could be, cheapest first: Go's `findRunnable`.
    pub(super) fn find_task(&mut self, processor: &mut Processor) -> Option<Box<Task>> {
        if processor.is_time_to_look_around() {
            // Nobody else polls for a runtime whose workers are all busy.
            processor.poll();
            if let Some(task) = processor.take_from_global() {
                return Some(task);
            }
        }
        processor
            .pop()
            .or_else(|| processor.take_from_global())
            .or_else(|| {
                processor.poll();
                processor.pop()
            })
            .or_else(|| self.steal(processor))
    }

    fn steal(&mut self, processor: &mut Processor) -> Option<Box<Task>> {
        self.is_spinning = self.is_spinning || self.scheduler.idle.start_spinning();
        if self.is_spinning { processor.steal() } else { None }
    }

    /// Returns whether we were spinning.
    pub(super) fn stop_spinning(&mut self) -> bool {
        let was_spinning = mem::take(&mut self.is_spinning);
        if was_spinning {
            self.scheduler.idle.stop_spinning();
        }
        was_spinning
    }
}
