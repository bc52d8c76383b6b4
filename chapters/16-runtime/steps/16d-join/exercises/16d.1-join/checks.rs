//! The checks for exercise 16d.1.

use std::time::Duration;
use std::{panic, thread};

use ch16d_join::{Runtime, sleep, spawn};
use exercise_kit::{Result, ensure, watched};

const PAUSE: Duration = Duration::from_millis(20);

/// One task is joined after it has ended, and one before. The second panics.
#[test]
fn join_returns_the_value_or_the_panic() -> Result<()> {
    watched(|| {
        as_a_task(|| {
            let early = spawn(|| 7);
            while !early.is_finished() {
                sleep(PAUSE);
            }
            ensure!(early.join().ok() == Some(7), "the value was lost");
            let late = spawn(|| {
                sleep(PAUSE);
                panic::resume_unwind(Box::new(8));
            });
            let payload = late.join().err().and_then(|payload| payload.downcast::<i32>().ok());
            ensure!(payload == Some(Box::new(8)), "the panic's payload was lost");
            Ok(())
        })?
    })
}

/// A plain thread joins a task, and is unparked five times before the task ends.
#[test]
fn a_stray_wake_up_does_not_end_the_wait() -> Result<()> {
    watched(|| {
        let joiner = thread::current();
        let value = as_a_task(|| {
            for _ in 0..5 {
                joiner.unpark();
                sleep(PAUSE);
            }
            7
        })?;
        ensure!(value == 7, "the value was lost");
        Ok(())
    })
}

/// `run` joins the first task, on the calling thread.
fn as_a_task<T: Send>(first: impl FnOnce() -> T + Send) -> Result<T> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    Ok(unsafe { Runtime::new().procs(1).run(first) }?)
}
