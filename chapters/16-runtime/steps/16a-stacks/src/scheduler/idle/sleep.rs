//! What a worker does while it has no processor.
//!
//! One free worker sleeps in the poller and not on the condition variable. When events come it takes
//! an idle processor and runs their tasks itself, so a request wakes one thread and not two. But
//! then nobody is polling. So we keep another *on watch*: it looks in every millisecond, and takes
//! over only if the poller has not come back.

use std::mem;
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Idle, State};
use crate::netpoll::Wait;
use crate::scheduler::Scheduler;
use crate::scheduler::processor::Processor;

/// The longest that the poller is left unattended while a processor is idle.
const WATCH_INTERVAL: Duration = Duration::from_millis(1);

impl Idle {
    /// Sleeps, or polls, until there is work and a processor. The caller is then spinning.
    pub fn wait_for_processor(&self, scheduler: &'static Scheduler) -> Processor {
        let mut state = self.state.lock().unwrap();
        loop {
            if let Some(processor) = state.offers.pop() {
                state.free_workers -= 1;
                if !state.is_watching && state.needs_poller() {
                    // One for each offer that is left, and one to poll.
                    let wanted = state.offers.len() + 1;
                    self.rouse_worker(scheduler, state, wanted);
                }
                return processor;
            }
            if state.needs_poller() {
                state = self.poll(scheduler, state);
            } else if !state.is_watching && mem::take(&mut state.poll_has_ended) {
                state.is_watching = true;
                state = self.offered.wait_timeout(state, WATCH_INTERVAL).unwrap().0;
                state.is_watching = false;
            } else {
                state = self.offered.wait(state).unwrap();
            }
        }
    }

    /// Sleeps in the poller. If that brings tasks, makes an offer for the caller itself to take.
    fn poll<'a>(
        &'a self,
        scheduler: &Scheduler,
        mut state: MutexGuard<'a, State>,
    ) -> MutexGuard<'a, State> {
        state.is_polling = true;
        drop(state);
        let tasks = scheduler.netpoll.poll(Wait::Yes);
        let has_tasks = !tasks.is_empty();
        scheduler.global_queue.push(tasks);

        let mut state = self.state.lock().unwrap();
        state.is_polling = false;
        state.poll_has_ended = true;
        // With no idle processor, every busy one will look at the global queue before it rests.
        if has_tasks
            && state.offers.is_empty()
            && let Some(processor) = self.take_idle_processor(&mut state)
        {
            self.spinning.fetch_add(1, Relaxed);
            state.offers.push(processor);
        }
        state
    }
}

impl State {
    /// With no idle processor, a poller could only pass its tasks to another thread again.
    fn needs_poller(&self) -> bool {
        !self.is_polling && !self.processors.is_empty()
    }
}
