//! Looking for a task, in each place where one could be, cheapest first: Go's `findRunnable`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{mem, thread};

use super::ready;
use crate::state::netpoll::Harvest;
use crate::state::processor::Processor;
use crate::state::shared::Shared;
use crate::state::task::Runnable;
use crate::state::trace::{Cause, Event};
use crate::structures::run_queue::CAPACITY;

/// How often a thief goes round all the victims before it gives up.
const STEAL_PASSES: usize = 4;

/// How long a thief leaves a processor to come for its own `next` task. Go's figure.
const NEXT_GRACE: Duration = Duration::from_micros(3);

pub struct Search<'a> {
    shared: &'a Arc<Shared>,
    harvest: Harvest,
    /// Kept between sleeps in the poller, so that waking up allocates nothing.
    woken: Vec<Runnable>,
    random: fastrand::Rng,
    pub is_spinning: bool,
}

impl<'a> Search<'a> {
    pub fn new(shared: &'a Arc<Shared>) -> Search<'a> {
        let (harvest, random) = (Harvest::new(), fastrand::Rng::new());
        Search { shared, harvest, woken: Vec::new(), random, is_spinning: false }
    }

    #[inline]
    pub fn find_task(&mut self, processor: &mut Processor) -> Option<Runnable> {
        let shared = self.shared;
        // Relaxed, since the tick is only a hint.
        if processor.is_time_to_look_around(shared.tick.load(Relaxed)) {
            self.look_around(processor);
        }
        let task = processor.pop(shared).or_else(|| self.look_further(processor))?;
        if mem::take(&mut self.is_spinning) {
            shared.idle.stop_spinning(shared);
        }
        Some(task)
    }

    /// Waits in the kernel, with no processor. Returns whether that has put tasks in the global queue.
    pub fn sleep_in_poller(&mut self) -> bool {
        let shared = self.shared;
        shared.trace(Event::PollWait);
        shared.netpoll.sleep(&mut self.harvest);
        let mut woken = mem::take(&mut self.woken);
        self.wake_harvest(|task| woken.push(task));
        let has_tasks = !woken.is_empty();
        if has_tasks {
            shared.push_global(woken.drain(..));
        }
        woken.shrink_to(CAPACITY);
        self.woken = woken;
        has_tasks
    }

    /// Nobody else minds the timers, the sockets or the global queue while every worker is busy.
    #[inline(never)]
    fn look_around(&mut self, processor: &mut Processor) {
        let shared = self.shared;
        let from_global = processor.take_from_global(shared);
        let with_sockets = processor.is_time_to_poll();
        if from_global + self.poll(processor, with_sockets) > 0 && !self.is_spinning {
            shared.idle.look_again(shared);
        }
    }

    #[inline(never)]
    fn look_further(&mut self, processor: &mut Processor) -> Option<Runnable> {
        let shared = self.shared;
        if (processor.take_from_global(shared) > 0 || self.poll(processor, true) > 0)
            && let Some(task) = processor.pop(shared)
        {
            // The others are news, or were in no queue while we moved them. A spinner sees to them
            // when it stops.
            if !self.is_spinning {
                shared.idle.look_again(shared);
            }
            return Some(task);
        }
        self.is_spinning = self.is_spinning || shared.idle.start_spinning();
        if self.is_spinning { self.steal(processor) } else { None }
    }

    /// Queues the tasks whose wait is over, without sleeping. Returns how many waits ended.
    fn poll(&mut self, processor: &mut Processor, with_sockets: bool) -> usize {
        let shared = self.shared;
        shared.netpoll.timers.fire(&mut self.harvest.by_timer);
        if with_sockets {
            shared.netpoll.poll(&mut self.harvest);
        }
        let count = self.harvest.by_timer.len() + self.harvest.by_socket.len();
        if count > 0 {
            self.wake_harvest(|task| processor.push(task, shared));
        }
        count
    }

    fn wake_harvest(&mut self, mut queue: impl FnMut(Runnable)) {
        let Harvest { by_timer, by_socket, .. } = &mut self.harvest;
        self.shared.trace(Event::Polled { sockets: by_socket.len(), timers: by_timer.len() });
        for (wakers, cause) in [(by_timer, Cause::Timer), (by_socket, Cause::Socket)] {
            for task in wakers.drain(..).filter_map(|waker| waker.wake(cause)) {
                // A task of another runtime may be using one of our sockets.
                if Arc::ptr_eq(&task.task().shared, self.shared) {
                    queue(task)
                } else {
                    ready::ready(task)
                }
            }
            // A million timers may have fired at once.
            wakers.shrink_to(CAPACITY);
        }
    }

    fn steal(&mut self, processor: &mut Processor) -> Option<Runnable> {
        let shared = self.shared;
        let procs = shared.stealers.len();
        // Thieves start at different places, or they would all fight over the same victim.
        let victims = (0..procs).cycle().skip(self.random.usize(..procs));
        for victim in victims.clone().take(STEAL_PASSES * procs) {
            processor.steal_from(victim, shared);
            if let Some(task) = processor.pop(shared) {
                return Some(task);
            }
        }
        victims.take(procs).find_map(|victim| {
            let task = shared.stealers[victim].steal_next(|| thread::sleep(NEXT_GRACE))?;
            shared.trace(Event::Steal { task: task.id(), victim });
            Some(task)
        })
    }
}
