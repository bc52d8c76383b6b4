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
use crate::structures::run_queue::CAPACITY;

/// How often a thief goes round all the victims before it gives up.
const STEAL_PASSES: usize = 4;

/// How long a thief leaves a processor to come for its own `next` task. Go's figure.
const NEXT_GRACE: Duration = Duration::from_micros(3);

pub struct Search<'a> {
    shared: &'a Arc<Shared>,
    harvest: Harvest,
    random: fastrand::Rng,
    pub is_spinning: bool,
}

impl<'a> Search<'a> {
    pub fn new(shared: &'a Arc<Shared>) -> Search<'a> {
        Search { shared, harvest: Harvest::new(), random: fastrand::Rng::new(), is_spinning: false }
    }

    #[inline]
    pub fn find_task(&mut self, processor: &mut Processor) -> Option<Runnable> {
        let shared = self.shared;
        // Relaxed, since the tick is only a hint.
        if processor.is_time_to_look_around(shared.tick.load(Relaxed)) {
            self.look_around(processor);
        }
        let task = processor.pop(&shared.global_queue).or_else(|| self.look_further(processor))?;
        if mem::take(&mut self.is_spinning) {
            shared.idle.stop_spinning(shared);
        }
        Some(task)
    }

    /// Waits in the kernel, with no processor. Returns whether that has put tasks in the global queue.
    pub fn sleep_in_poller(&mut self) -> bool {
        self.shared.netpoll.sleep(&mut self.harvest);
        let global = &self.shared.global_queue;
        let mut tasks = Vec::new();
        self.wake_harvest(|task| tasks.push(task));
        let has_tasks = !tasks.is_empty();
        if has_tasks {
            global.edit(|queue| queue.extend(tasks));
        }
        has_tasks
    }

    /// Nobody else minds the timers, the sockets or the global queue while every worker is busy.
    #[inline(never)]
    fn look_around(&mut self, processor: &mut Processor) {
        let shared = self.shared;
        let from_global = processor.take_from(&shared.global_queue);
        let with_sockets = processor.is_time_to_poll();
        if from_global + self.poll(processor, with_sockets) > 0 && !self.is_spinning {
            shared.idle.look_again(shared);
        }
    }

    #[inline(never)]
    fn look_further(&mut self, processor: &mut Processor) -> Option<Runnable> {
        let shared = self.shared;
        let global = &shared.global_queue;
        if (processor.take_from(global) > 0 || self.poll(processor, true) > 0)
            && let Some(task) = processor.pop(global)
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

    /// Queues the tasks whose wait is over, without sleeping. Returns how many there were.
    fn poll(&mut self, processor: &mut Processor, with_sockets: bool) -> usize {
        let shared = self.shared;
        shared.netpoll.timers.fire(&mut self.harvest.woken);
        if with_sockets {
            shared.netpoll.poll(&mut self.harvest);
        }
        let mut count = 0;
        self.wake_harvest(|task| {
            processor.push(task, &shared.global_queue);
            count += 1;
        });
        count
    }

    fn wake_harvest(&mut self, mut queue: impl FnMut(Runnable)) {
        for task in self.harvest.woken.drain(..).filter_map(|waker| waker.wake()) {
            // A task of another runtime may be using one of our sockets.
            if Arc::ptr_eq(&task.task().shared, self.shared) {
                queue(task)
            } else {
                ready::ready(task)
            }
        }
        // A million timers may have fired at once.
        self.harvest.woken.shrink_to(CAPACITY);
    }

    fn steal(&mut self, processor: &mut Processor) -> Option<Runnable> {
        let stealers = &self.shared.stealers;
        // Thieves start at different places, or they would all fight over the same victim.
        let (before, after) = stealers.split_at(self.random.usize(..stealers.len()));
        let mut victims = after.iter().chain(before);
        for victim in victims.clone().cycle().take(STEAL_PASSES * stealers.len()) {
            processor.steal_from(victim);
            if let Some(task) = processor.pop(&self.shared.global_queue) {
                return Some(task);
            }
        }
        victims.find_map(|victim| victim.steal_next(|| thread::sleep(NEXT_GRACE)))
    }
}
