//! A thread that runs tasks: Go's M.

use crate::scheduler::Scheduler;

pub fn run(scheduler: &'static Scheduler) {
    loop {
        scheduler.global_queue.pop().run();
    }
}
