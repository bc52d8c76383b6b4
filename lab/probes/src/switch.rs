//! How fast tasks can take turns.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use crate::runtime::Runtime;

pub const TASKS: usize = 64;
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(30);
/// Reading the clock costs more than a switch, so a task does it only this often.
const BATCH: u64 = 128;

/// Switches a second: the median of a few rounds. The best round would be the one in which the
/// system happened to keep a second thread off its core, and so out of the first one's way.
pub fn rate(runtime: Runtime) -> Result<Value> {
    let mut rates = (0..ROUNDS).map(|_| round(runtime)).collect::<Result<Vec<_>>>()?;
    rates.sort_by(f64::total_cmp);
    Ok(rates[ROUNDS / 2].into())
}

fn round(runtime: Runtime) -> Result<f64> {
    let start = Instant::now();
    // Neither end of this channel ever waits, so it is safe to use from tasks.
    let (report, reports) = mpsc::channel();
    for report in vec![report; TASKS] {
        (runtime.spawn)(Box::new(move || {
            let mut switches = 0;
            // On a slow machine the round may be over before any task starts, and a rate of zero
            // gives no ratio.
            while switches == 0 || start.elapsed() < ROUND {
                (0..BATCH).for_each(|_| (runtime.yield_now)());
                switches += BATCH;
            }
            report
                .send((switches, start.elapsed()))
                .expect("the first task waits for every report");
        }))?;
    }
    let mut finished = Vec::new();
    while finished.len() < TASKS {
        (runtime.sleep)(ROUND.saturating_sub(start.elapsed()) + Duration::from_millis(1));
        finished.extend(reports.try_iter());
    }
    let switches: u64 = finished.iter().map(|report| report.0).sum();
    let time = finished.iter().map(|report| report.1).max().expect("there are tasks");
    Ok(switches as f64 / time.as_secs_f64())
}

#[test]
fn tasks_that_start_after_the_round_still_switch() {
    let spawn = |body: crate::runtime::Body| {
        let late = || {
            std::thread::sleep(ROUND);
            body();
        };
        std::thread::Builder::new().spawn(late).map(drop)
    };
    let any = Runtime::of("7").unwrap();
    let slow = Runtime { spawn, yield_now: || (), sleep: std::thread::sleep, ..any };
    assert!(round(slow).unwrap() > 0.0);
}
