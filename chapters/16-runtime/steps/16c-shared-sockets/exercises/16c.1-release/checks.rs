//! The checks for exercise 16c.1.

use std::cell::RefCell;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use ch16c_shared_sockets::sync::{Mutex, WaitGroup};
use ch16c_shared_sockets::{run, sleep, spawn};
use exercise_kit::loom::{model, sync as threads, thread};
use exercise_kit::{Result, ensure, watched};

use crate::park::waker;
use crate::semaphore::Semaphore;
use crate::task::waker::Waker;

#[path = "../src/scheduler/semaphore.rs"]
mod semaphore;

#[allow(dead_code, reason = "the semaphore uses a part")]
#[path = "../src/wait_list.rs"]
mod wait_list;

/// Long enough for the other tasks to run until they park.
const PAUSE: Duration = Duration::from_millis(10);

/// With nobody waiting, the permit goes back in the count.
#[test]
fn a_free_lock_can_be_taken_again() -> Result<()> {
    as_a_task(|| {
        let count = Mutex::new(0);
        (0..3).for_each(|_| *count.lock() += 1);
        ensure!(*count.lock() == 3, "an update was lost");
        Ok(())
    })
}

/// Five tasks queue behind the holder. Each release must wake the next, to a permit that it can take.
#[test]
fn every_waiter_gets_its_turn() -> Result<()> {
    as_a_task(|| {
        let (count, group) = (Arc::new(Mutex::new(0)), Arc::new(WaitGroup::default()));
        let held = count.lock();
        group.add(5);
        for (count, group) in vec![(count.clone(), group.clone()); 5] {
            spawn(move || {
                *count.lock() += 1;
                group.done();
            });
        }
        sleep(PAUSE);
        drop(held);
        group.wait();
        ensure!(*count.lock() == 5, "an update was lost");
        Ok(())
    })
}

/// A greedy task locks again as soon as it has unlocked. The waiter must get in all the same, and alone.
#[test]
fn a_waiter_that_has_lost_is_handed_the_only_permit() -> Result<()> {
    as_a_task(|| {
        let (lock, is_held) = (Arc::new(Mutex::new(())), Arc::new(AtomicBool::new(false)));
        let (sender, was_shared) = std::sync::mpsc::channel();
        let (their_lock, their_view) = (lock.clone(), is_held.clone());
        let mut waiter = Some(move || {
            let _held = their_lock.lock();
            let _ = sender.send(their_view.load(SeqCst));
        });
        for _ in 0..20 {
            let _held = lock.lock();
            is_held.store(true, SeqCst);
            waiter.take().into_iter().for_each(spawn);
            sleep(PAUSE);
            is_held.store(false, SeqCst);
        }
        ensure!(
            was_shared.try_recv() == Ok(false),
            "the waiter starved, or two tasks held the lock"
        );
        Ok(())
    })
}

/// One thread gives a permit while another waits for it, in every possible order of their steps. The waiter may
/// then want a second, which is given once it is asleep and the first thread has finished.
/// In half the runs an earlier waiter has given up, so `HAS_WAITERS` is set with nobody in the queue.
#[test]
fn no_schedule_strands_a_waiter() {
    for (permits, has_given_up) in [(1, false), (1, true), (2, false), (2, true)] {
        model(move || {
            WAKER.set(Some(Arc::default()));
            let semaphore = Arc::new(Semaphore::new(0));
            if has_given_up {
                semaphore.acquire_by(Some(Instant::now()));
            }
            SECOND_PERMIT.set((permits == 2).then(|| semaphore.clone()));
            let theirs = semaphore.clone();
            let giver = thread::spawn(move || {
                theirs.release();
                waker().tell(|news| news.giver_has_finished = true);
            });
            (0..permits).for_each(|_| mem::forget(semaphore.acquire()));
            giver.join().unwrap();
            assert!(semaphore.try_acquire().is_none(), "a permit was given twice");
        });
    }
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { run(1, check) }?)
}

// The rest stands in for the runtime around the semaphore, with one waiter.

thread_local! {
    /// loom's threads all run on one real one, so they share these.
    static WAKER: RefCell<Option<Arc<Waker>>> = const { RefCell::new(None) };
    static SECOND_PERMIT: RefCell<Option<Arc<Semaphore>>> = const { RefCell::new(None) };
}

mod park {
    use super::*;

    pub fn waker() -> Arc<Waker> {
        WAKER.with_borrow(|waker| waker.clone().unwrap())
    }

    pub fn wake(waker: Arc<Waker>) {
        waker.tell(|news| news.is_woken = true);
    }

    pub fn park_until(deadline: Option<Instant>) {
        while deadline.is_none() && !waker().wait() {
            let semaphore = SECOND_PERMIT.take();
            semaphore.expect("the waiter sleeps on, and every permit has been given").release();
        }
    }
}

mod task {
    pub mod waker {
        use crate::threads::{Condvar, Mutex};

        #[derive(Default)]
        pub struct Waker(Mutex<News>, Condvar);

        #[derive(Default)]
        pub struct News {
            pub is_woken: bool,
            pub giver_has_finished: bool,
        }

        impl Waker {
            pub fn tell(&self, change: fn(&mut News)) {
                change(&mut self.0.lock().unwrap());
                self.1.notify_one();
            }

            /// Returns `false` if the giver has finished without waking us.
            pub fn wait(&self) -> bool {
                let mut news = self.0.lock().unwrap();
                while !news.is_woken && !news.giver_has_finished {
                    news = self.1.wait(news).unwrap();
                }
                std::mem::take(&mut news.is_woken)
            }
        }
    }
}

mod clock {
    pub fn has_passed(deadline: Option<std::time::Instant>) -> bool {
        deadline.is_some()
    }
}

mod preempt {
    pub fn safe_point() {}
}
