//! The netpoller as it is usually described: a thread that waits for the kernel, and passes what
//! it hears to the threads that run tasks.

use crate::netpoll::Wait;
use crate::scheduler::Scheduler;

pub fn run(scheduler: &'static Scheduler) {
    loop {
        scheduler.inject(scheduler.netpoll.poll(Wait::Yes));
    }
}
