//! When a new task needs another worker.
//!
//! Waking a worker for every new task would cost a system call each, and waking none would leave
//! cores idle. The middle way is Go's. A worker that has a processor and is looking for tasks is
//! *spinning*. A new task wakes a worker only if none is spinning, and a spinner that finds a task
//! wakes the next if there are more. Go's wakes the next without looking.
//!
//! The danger is a task that arrives just as the last spinner gives up. So each side writes, then
//! fences, then reads what the other side writes:
//!
//! ```text
//!   the producer                        the worker
//!   queue the task                      stop spinning, give up the processor
//!   fence                               fence
//!   is anyone spinning, or idle?        is any task queued?
//! ```
//!
//! One of the two fences comes first, and whoever passes the other sees that side's write. Acquire
//! and Release cannot promise this; it takes `SeqCst`. The counters are Relaxed because these
//! fences order them.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

use super::Idle;
use crate::scheduler::Scheduler;
use crate::scheduler::processor::Processor;

impl Idle {
    /// Sets one more worker spinning, unless one is already or no processor is idle: Go's `wakep`.
    /// Call it after queueing a task.
    pub fn wake_worker(&self, scheduler: &Arc<Scheduler>) {
        // Pairs with the fences in `stop_spinning` and `release`.
        fence(SeqCst);
        if self.spinning.load(Relaxed) > 0 || self.idle_processors.load(Relaxed) == 0 {
            return;
        }
        let mut state = self.state.lock().unwrap();
        if let Some(processor) = self.take_idle_processor(&mut state) {
            self.offer(scheduler, state, processor);
        }
    }

    /// Asks to spin. Half as many thieves as victims is plenty, and more only burn CPU.
    pub fn start_spinning(&self) -> bool {
        let busy = self.procs - self.idle_processors.load(Relaxed);
        let allowed = 2 * self.spinning.load(Relaxed) < busy;
        if allowed {
            self.spinning.fetch_add(1, Relaxed);
        }
        allowed
    }

    /// The caller must look at the queues afterwards, since producers were relying on it.
    pub fn stop_spinning(&self) {
        self.spinning.fetch_sub(1, Relaxed);
        // Pairs with the fence in `wake_worker`.
        fence(SeqCst);
    }

    /// Gives up a processor whose queue is empty. The caller must look at the queues afterwards,
    /// and then wait for another.
    pub fn release(&self, processor: Processor) {
        let mut state = self.state.lock().unwrap();
        state.processors.push(processor);
        state.free_workers += 1;
        self.idle_processors.fetch_add(1, Relaxed);
        // Pairs with the fence in `wake_worker`.
        fence(SeqCst);
    }
}
