//! The semaphore. A lost wake-up or a lost permit is a deadlock.

use std::sync::Arc;
use std::time::Instant;

use loom::thread::{self, JoinHandle};

use super::scheduler::semaphore::Semaphore;
use crate::explore::{Plain, with_preemptions};
use crate::stand_ins::task::status::WaitReason;

struct Lock {
    semaphore: Semaphore,
    guarded: Plain,
}

impl Lock {
    fn new(permits: usize) -> Arc<Lock> {
        Arc::new(Lock { semaphore: Semaphore::new(permits), guarded: Plain::default() })
    }

    fn pass_through(&self) {
        let _permit = self.semaphore.acquire(WaitReason::Mutex);
        self.guarded.touch();
    }

    fn meanwhile(self: &Arc<Lock>, action: fn(&Lock)) -> JoinHandle<()> {
        let lock = self.clone();
        thread::spawn(move || action(&lock))
    }

    fn finish<const N: usize>(&self, threads: [JoinHandle<()>; N], permits: usize) {
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let free = (0..=permits)
            .filter_map(|_| self.semaphore.try_acquire().map(std::mem::forget))
            .count();
        assert_eq!(free, permits, "the number of permits has changed");
    }
}

/// The second pass can overtake the waiter, which is then handed the permit.
pub fn one_permit_keeps_two_threads_apart() {
    with_preemptions(4, || {
        let lock = Lock::new(1);
        let other = lock.meanwhile(Lock::pass_through);
        lock.pass_through();
        lock.pass_through();
        lock.finish([other], 1);
    });
}

pub fn one_permit_keeps_three_threads_apart() {
    with_preemptions(2, || {
        let lock = Lock::new(1);
        let others = [lock.meanwhile(Lock::pass_through), lock.meanwhile(Lock::pass_through)];
        lock.pass_through();
        lock.finish(others, 1);
    });
}

pub fn a_waiter_that_gives_up_strands_nobody() {
    with_preemptions(3, || {
        let lock = Lock::new(1);
        let permit = lock.semaphore.acquire(WaitReason::Mutex);
        let impatient = lock.meanwhile(|lock| {
            drop(lock.semaphore.acquire_by(Some(Instant::now()), WaitReason::Mutex))
        });
        let patient = lock.meanwhile(Lock::pass_through);
        drop(permit);
        lock.finish([impatient, patient], 1);
    });
}

/// Neither waiter gives its permit back, so each needs a wake-up from here.
pub fn two_permits_reach_two_waiters() {
    with_preemptions(2, || {
        let lock = Lock::new(2);
        let permits = [(); 2].map(|()| lock.semaphore.acquire(WaitReason::Mutex));
        let keep = |lock: &Lock| std::mem::forget(lock.semaphore.acquire(WaitReason::Mutex));
        let waiters = [lock.meanwhile(keep), lock.meanwhile(keep)];
        drop(permits);
        lock.finish(waiters, 0);
    });
}

/// The waiter is queued before any newcomer has the chance to overtake it.
pub fn a_waiter_is_overtaken_only_once() {
    with_preemptions(0, || {
        let lock = Lock::new(1);
        let mut permit = lock.semaphore.try_acquire();
        let waiter = lock.meanwhile(Lock::pass_through);
        let mut overtakings = 0;
        while permit.is_some() && lock.guarded.touch() == overtakings + 1 {
            assert!(overtakings < 2, "overtaken again");
            // loom runs the waiter until it is parked.
            thread::yield_now();
            drop(permit);
            permit = lock.semaphore.try_acquire();
            overtakings += 1;
        }
        drop(permit);
        lock.finish([waiter], 1);
    });
}
