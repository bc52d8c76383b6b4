//! The checks for exercise 16c.1.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use ch16c_shared_sockets::sync::{Mutex, WaitGroup};
use ch16c_shared_sockets::{run, sleep, spawn};
use exercise_kit::{Result, ensure, watched};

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

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { run(1, check) }?)
}
