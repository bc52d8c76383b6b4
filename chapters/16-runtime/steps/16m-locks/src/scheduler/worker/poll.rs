//! From the waits that netpoll says are over, to tasks in a queue.

use std::sync::Arc;

use super::Worker;
use crate::scheduler::processor::Processor;
use crate::scheduler::run_queue::CAPACITY;
use crate::scheduler::{notify, unpark};
use crate::task::TaskList;
use crate::task::waker::Waker;
use crate::trace::{Event, WokenBy};

/// What one poll has brought. A worker keeps it between polls, so that they allocate nothing.
#[derive(Default)]
pub struct Woken {
    by_timer: Vec<Arc<Waker>>,
    by_socket: Vec<Arc<Waker>>,
    tasks: TaskList,
}

impl Worker {
    /// Queues the tasks whose wait is over, without sleeping.
    pub(super) fn poll(&self, processor: &mut Processor, with_sockets: bool) {
        let (scheduler, woken) = (&self.scheduler, &mut *self.woken.borrow_mut());
        scheduler.netpoll.timers[processor.index].fire(&mut woken.by_timer);
        if with_sockets {
            scheduler.netpoll.poll(&mut woken.by_socket);
        }
        if woken.by_timer.is_empty() && woken.by_socket.is_empty() {
            return;
        }
        self.wake_all(woken);
        processor.push_batch(&mut woken.tasks, scheduler);
        // We are about to run one task ourselves, so only a second is worth a wake-up.
        if processor.queued() > 1 {
            scheduler.idle.wake_worker(scheduler);
        }
    }

    /// Waits in the kernel, with no processor. Returns whether that has put tasks in the global
    /// queue.
    pub(super) fn sleep_in_poller(&self) -> bool {
        let (scheduler, woken) = (&self.scheduler, &mut *self.woken.borrow_mut());
        scheduler.trace(Event::PollWait);
        scheduler.netpoll.sleep(&mut woken.by_socket);
        scheduler.netpoll.timers.iter().for_each(|shard| shard.fire(&mut woken.by_timer));
        self.wake_all(woken);
        let has_tasks = !woken.tasks.is_empty();
        scheduler.global_queue.push(woken.tasks.drain(..));
        woken.tasks.shrink_to(CAPACITY);
        has_tasks
    }

    /// Notifies the wakers, and leaves our own tasks in `woken.tasks`.
    fn wake_all(&self, woken: &mut Woken) {
        let Woken { by_timer, by_socket, tasks } = woken;
        self.scheduler.trace(Event::Polled { sockets: by_socket.len(), timers: by_timer.len() });
        self.expects_events.set(by_socket.len() > 1);
        for (wakers, cause) in [(by_timer, WokenBy::Timer), (by_socket, WokenBy::Socket)] {
            for task in wakers.drain(..).filter_map(|waker| notify(&waker, cause)) {
                // A task of another runtime may be using one of our sockets.
                if self.belongs_to(&task.scheduler) { tasks.push_back(task) } else { unpark(task) }
            }
            // A million timers may have fired at once.
            wakers.shrink_to(CAPACITY);
        }
    }
}
