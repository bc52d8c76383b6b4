//! From the waits that netpoll says are over, to tasks in a queue.

use std::sync::Arc;

use super::Worker;
use crate::scheduler::processor::Processor;
use crate::scheduler::run_queue::CAPACITY;
use crate::scheduler::unpark;
use crate::task::Task;
use crate::task::waker::Waker;

/// What one poll has brought. A worker keeps it between polls, so that they allocate nothing.
#[derive(Default)]
pub struct Woken {
    by_timer: Vec<Arc<Waker>>,
    by_socket: Vec<Arc<Waker>>,
}

impl Worker {
    /// Queues the tasks whose wait is over, without sleeping.
    pub(super) fn poll(&self, processor: &mut Processor, with_sockets: bool) {
        let (scheduler, woken) = (&self.scheduler, &mut *self.woken.borrow_mut());
        scheduler.netpoll.timers[processor.index].fire(&mut woken.by_timer);
        if with_sockets {
            scheduler.netpoll.poll(&mut woken.by_socket);
        }
        let is_news = !woken.by_timer.is_empty() || !woken.by_socket.is_empty();
        // We are about to run one task ourselves, so only a second is worth a wake-up.
        if is_news
            && self.wake_all(woken, |task| processor.push([task])) > 0
            && processor.queued() > 1
        {
            scheduler.idle.wake_worker(scheduler);
        }
    }

    /// Waits in the kernel, with no processor. Returns whether that has put tasks in the global
    /// queue.
    pub(super) fn sleep_in_poller(&self) -> bool {
        let (scheduler, woken) = (&self.scheduler, &mut *self.woken.borrow_mut());
        scheduler.netpoll.sleep(&mut woken.by_socket);
        scheduler.netpoll.timers.iter().for_each(|shard| shard.fire(&mut woken.by_timer));
        self.wake_all(woken, |task| scheduler.global_queue.push([task])) > 0
    }

    /// Passes our own tasks to `queue`, and returns how many there were.
    fn wake_all(&self, woken: &mut Woken, mut queue: impl FnMut(Box<Task>)) -> usize {
        let Woken { by_timer, by_socket } = woken;
        let mut count = 0;
        for wakers in [by_timer, by_socket] {
            for task in wakers.drain(..).filter_map(|waker| waker.notify()) {
                // A task of another runtime may be using one of our sockets.
                if self.belongs_to(&task.scheduler) {
                    queue(task);
                    count += 1;
                } else {
                    unpark(task);
                }
            }
            // A million timers may have fired at once.
            wakers.shrink_to(CAPACITY);
        }
        count
    }
}
