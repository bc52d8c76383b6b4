//! The checks for exercise 15a.2. Each runs a few tasks on your runtime, with one processor.

use std::sync::{Arc, mpsc};

use ch15a_plain_channels::sync::Mutex;
use ch15a_plain_channels::{run, spawn, yield_now};
use exercise_kit::{Result, ensure, this_thread, watched, within_one_slice};

/// The task holds the lock until sysmon has given its processor to another thread, and then unlocks.
#[test]
fn unlocking_leaves_a_task_on_its_thread() -> Result<()> {
    on_one_processor(|| {
        let mutex = Mutex::new(());
        for _ in 0..5 {
            let (guard, (report, has_run)) = (mutex.lock(), mpsc::channel());
            spawn(move || {
                while report.send(()).is_ok() {
                    yield_now();
                }
            });
            has_run.recv()?;
            let before = this_thread();
            drop(guard);
            ensure!(this_thread() == before, "unlocking moved the task to another thread");
        }
        Ok(())
    })
}

/// Three tasks are parked in `lock`. Each unlock has to give the value to the next, and wake it.
#[test]
fn the_lock_goes_to_those_who_wait_in_order() -> Result<()> {
    let check = || {
        let (mutex, (report, reports)) = (Arc::new(Mutex::new(())), mpsc::channel());
        let guard = mutex.lock();
        for number in 1..=3 {
            let (mutex, report) = (mutex.clone(), report.clone());
            spawn(move || {
                let _guard = mutex.lock();
                let _ = report.send(number);
            });
            let_the_others_run();
        }
        drop(guard);
        let_the_others_run();
        let order = Vec::from_iter(reports.try_iter());
        ensure!(order == [1, 2, 3], "of tasks 1, 2 and 3, these got the lock: {order:?}");
        Ok(())
    };
    on_one_processor(move || within_one_slice(yield_now, check))
}

fn let_the_others_run() {
    (0..10).for_each(|_| yield_now());
}

fn on_one_processor(check: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { run(1, check) }?)
}
