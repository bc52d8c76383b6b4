//! The checks for exercise 16h.3. One thread plays the task, the busy worker and the sleeper.

use std::time::{Duration, Instant};

use ch16h_fine_timers::Poller;
use exercise_kit::{Result, ensure, watched};

/// The doorbell rings just before the sleeper goes to sleep, and a busy worker gets there first.
#[test]
fn a_glance_leaves_the_ring_for_the_sleeper() -> Result<()> {
    watched(|| {
        let poller = Poller::new()?;
        poller.interrupt();
        for timeout in [Some(Duration::ZERO), Some(Duration::ZERO), None] {
            ensure!(poller.wait(timeout)?.count() == 0, "the ring was reported as a socket");
        }
        Ok(())
    })
}

/// A doorbell that is never silenced turns the sleeper into a busy loop.
#[test]
fn one_ring_ends_one_sleep() -> Result<()> {
    const NAP: Duration = Duration::from_millis(50);
    let poller = Poller::new()?;
    poller.interrupt();
    let mut cut_short = 0;
    for _ in 0..5 {
        let start = Instant::now();
        poller.wait(Some(NAP))?.for_each(drop);
        cut_short += usize::from(start.elapsed() < NAP);
    }
    ensure!(cut_short <= 1, "it is still ringing: {cut_short} sleeps of 5 ended early");
    Ok(())
}
