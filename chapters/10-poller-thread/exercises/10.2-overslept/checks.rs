//! The checks for exercise 10.2. Each waits until the poll thread is asleep before it starts a timer.

use std::time::Duration;

use ch10_poller_thread::{run, sleep, spawn, yield_now};
use exercise_kit::{Result, alone, others_fall_asleep};

const MOMENT: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_secs(3600);

/// With no timers, the poll thread sleeps with no timeout at all.
#[test]
fn the_first_timer_wakes_the_poll_thread() -> Result<()> {
    as_a_task(|| {
        others_fall_asleep()?;
        sleep(MOMENT);
        Ok(())
    })
}

/// Waking up now and then to look would hide the bug, and cost CPU time on an idle server.
#[test]
fn a_distant_timer_wakes_nobody() -> Result<()> {
    as_a_task(sleep_for_an_hour)
}

/// The poll thread has told the kernel to wake it in an hour. A timer is then due in a millisecond.
#[test]
fn a_short_sleep_is_not_held_up_by_a_long_one() -> Result<()> {
    as_a_task(|| {
        sleep_for_an_hour()?;
        sleep(MOMENT);
        Ok(())
    })
}

/// Returns when the other task has started its timer, and the poll thread has gone back to sleep.
fn sleep_for_an_hour() -> Result<()> {
    spawn(|| sleep(HOUR));
    yield_now();
    others_fall_asleep()
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    alone(move || unsafe { run(1, check) }?)
}
