//! The semaphore, under the real `Permit`. A lost wake-up or a lost permit is a deadlock.

use std::sync::Arc;

use loom::thread::{self, JoinHandle};

use super::scheduler::permit::Permit;
use super::structures::semaphore::{Outcome, Semaphore};
use crate::explore::{Plain, exhaustively, with_preemptions};
use crate::stand_ins::state::clock;
use crate::stand_ins::state::status::Wait;
use crate::stand_ins::state::waker::Waker;

struct Lock {
    semaphore: Semaphore<Waker>,
    guarded: Plain,
}

impl Lock {
    fn new(permits: usize) -> Arc<Lock> {
        Arc::new(Lock { semaphore: Semaphore::new(permits), guarded: Plain::default() })
    }

    fn pass_through(&self) {
        let _permit = Permit::acquire(&self.semaphore, Wait::Mutex);
        self.guarded.touch();
    }

    fn meanwhile(self: &Arc<Lock>, action: fn(&Lock)) -> JoinHandle<()> {
        let lock = self.clone();
        thread::spawn(move || action(&lock))
    }

    fn finish<const N: usize>(&self, threads: [JoinHandle<()>; N], permits: usize) {
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let free = (0..=permits).filter(|_| self.semaphore.try_acquire()).count();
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
        let permit = Permit::acquire(&lock.semaphore, Wait::Mutex);
        let impatient =
            lock.meanwhile(|lock| drop(Permit::wait(&lock.semaphore, clock::now(), Wait::Mutex)));
        let patient = lock.meanwhile(Lock::pass_through);
        drop(permit);
        lock.finish([impatient, patient], 1);
    });
}

/// Neither waiter gives its permit back, so each needs a wake-up from here.
pub fn two_permits_reach_two_waiters() {
    with_preemptions(2, || {
        let lock = Lock::new(2);
        let permits = [(); 2].map(|()| Permit::acquire(&lock.semaphore, Wait::Mutex));
        let keep = |lock: &Lock| std::mem::forget(Permit::acquire(&lock.semaphore, Wait::Mutex));
        let waiters = [lock.meanwhile(keep), lock.meanwhile(keep)];
        drop(permits);
        lock.finish(waiters, 0);
    });
}

pub fn a_waiter_is_overtaken_only_once() {
    exhaustively(|| {
        let semaphore = Semaphore::new(0);
        let first = semaphore.enqueue("first", false).unwrap();
        semaphore.enqueue("second", false).unwrap();
        assert_eq!(semaphore.release(), Some("first"));
        assert!(semaphore.try_acquire(), "a newcomer may overtake");
        assert!(semaphore.withdraw(first) == Outcome::Invited);

        let first = semaphore.enqueue("first", true).unwrap();
        assert_eq!(semaphore.release(), Some("first"), "overtaken again");
        assert!(!semaphore.try_acquire(), "overtaken again");
        assert!(semaphore.withdraw(first) == Outcome::Granted);
    });
}
