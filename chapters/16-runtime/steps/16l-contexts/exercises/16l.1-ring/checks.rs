//! The checks for exercise 16l.1.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use std::{iter, thread};

use ch16l_contexts::sync::{TryRecvError, after, tick};
use ch16l_contexts::{Runtime, sleep, spawn};
use exercise_kit::{Result, ensure, watched};

const PERIOD: Duration = Duration::from_millis(20);

/// The value comes no sooner than it is due. After it, the channel is empty and stays connected.
#[test]
fn after_gives_one_value_when_it_is_due() -> Result<()> {
    run(|| {
        let (start, alarm) = (Instant::now(), after(10 * PERIOD));
        let due_by = Instant::now() + 10 * PERIOD;
        let value = alarm.recv()?;
        ensure!(start.elapsed() >= 10 * PERIOD, "it rang early");
        ensure!(value <= due_by, "the value should be the time at which it was due");
        let again = alarm.try_recv();
        ensure!(again == Err(TryRecvError::Empty), "the next receive gave {again:?}");
        Ok(())
    })
}

/// The receiver sleeps through five ticks. It gets the first, and then one that was still to come.
#[test]
fn a_late_receiver_finds_one_tick() -> Result<()> {
    run(|| {
        let ticks = tick(PERIOD);
        let due_by = Instant::now() + PERIOD;
        sleep(5 * PERIOD);
        let awake = Instant::now();
        let (first, received, second) = (ticks.recv()?, Instant::now(), ticks.recv()?);
        ensure!(first <= due_by, "a tick should hold the time at which it was due");
        ensure!(second > awake, "ticks have built up");
        let drift = (second - first).as_nanos() % PERIOD.as_nanos();
        ensure!(drift == 0, "the second tick is {drift} ns off the beat");
        ensure!(second <= received + PERIOD, "a tick that was still to come was left out");
        ensure!(ticks.recv()? > second, "the same tick came twice");
        Ok(())
    })
}

/// Four threads keep asking one ticker, and no two of them may get the same tick.
#[test]
fn no_tick_is_given_twice() -> Result<()> {
    watched(|| {
        let ticks = tick(Duration::from_micros(100));
        let ask = || Vec::from_iter(iter::repeat_with(|| ticks.try_recv()).flatten().take(500));
        let given: Vec<Instant> = thread::scope(|scope| {
            let askers = [(); 4].map(|()| scope.spawn(ask));
            askers.into_iter().flat_map(|asker| asker.join().unwrap()).collect()
        });
        let repeats = given.len() - BTreeSet::from_iter(&given).len();
        ensure!(repeats == 0, "{repeats} ticks were given twice");
        Ok(())
    })
}

fn run(first: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    let first = || {
        // With a timer pending, a runtime that is stuck sleeps soundly, and is seen to have hung.
        spawn(|| sleep(Duration::from_secs(3600)));
        first()
    };
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(|| unsafe { Runtime::new().procs(1).run(first) }?)
}
