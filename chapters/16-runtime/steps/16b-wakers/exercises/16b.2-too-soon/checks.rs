//! The checks for exercise 16b.2.

use std::sync::{Arc, mpsc};

use ch16b_wakers::sync::{WaitGroup, channel};
use ch16b_wakers::{run, spawn, wake, waker};
use exercise_kit::{Result, alone, ensure, others_fall_asleep};

/// The waiter's waker is notified twice, as a late timer might: just before `wait`, and during it.
#[test]
fn news_for_an_earlier_wait_does_not_end_this_one() -> Result<()> {
    alone(|| {
        let (group, (ended, has_ended)) = (Arc::new(WaitGroup::default()), mpsc::channel());
        let (sender, wakers) = mpsc::channel();
        group.add(1);
        let theirs = group.clone();
        in_the_background(move || {
            let _ = sender.send(waker());
            wake(waker());
            theirs.wait();
            let _ = ended.send(());
        })?;
        others_fall_asleep()?;
        wake(wakers.recv()?);
        others_fall_asleep()?;
        ensure!(has_ended.try_recv().is_err(), "`wait` returned with a job unfinished");
        group.done();
        Ok(has_ended.recv()?)
    })
}

/// Another task on the same processor finishes the last job and adds a new one, before the waiter can run.
#[test]
fn a_zero_that_does_not_last_is_seen() -> Result<()> {
    alone(|| {
        for _ in 0..3 {
            let (group, (ended, has_ended)) = (Arc::new(WaitGroup::default()), mpsc::channel());
            let (go, may_go) = channel(1);
            group.add(1);
            in_the_background(move || {
                let theirs = group.clone();
                spawn(move || {
                    let _ = may_go.recv();
                    theirs.done();
                    theirs.add(1);
                });
                group.wait();
                let _ = ended.send(());
            })?;
            others_fall_asleep()?;
            go.send(())?;
            has_ended.recv()?;
        }
        Ok(())
    })
}

/// Starts a task on a runtime of its own, which goes on after `run` has returned.
fn in_the_background(task: impl FnOnce() + Send + 'static) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    Ok(unsafe { run(1, || spawn(task)) }?)
}
