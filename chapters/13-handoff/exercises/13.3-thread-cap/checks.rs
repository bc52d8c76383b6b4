//! The checks for exercise 13.3. They run tasks on your runtime, and wait for them on a plain thread.

use std::collections::HashSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;
use std::{panic, thread};

use ch13_handoff::{Limit, run, spawn};
use exercise_kit::{Result, ensure, watched};

/// Each of four calls returns only when all four are in progress.
#[test]
fn calls_up_to_the_limit_run_together() -> Result<()> {
    let (limit, barrier) = (Limit::new(4), Barrier::new(4));
    in_tasks(1, 4, move || limit.blocking(|| _ = barrier.wait())).map(drop)
}

/// Two hundred tasks arrive while the first calls are stuck. They can all arrive only if those that wait
/// leave the processor free, and they should need no more threads than the calls do.
#[test]
fn the_rest_wait_and_hold_no_thread() -> Result<()> {
    let (limit, arrived, inside) = (Limit::new(4), AtomicUsize::new(0), AtomicUsize::new(0));
    let calls = in_tasks(2, 200, move || {
        arrived.fetch_add(1, SeqCst);
        limit.blocking(|| {
            let at_once = inside.fetch_add(1, SeqCst) + 1;
            while arrived.load(SeqCst) < 200 {
                thread::sleep(Duration::from_millis(1));
            }
            inside.fetch_sub(1, SeqCst);
            (at_once, thread::current().id())
        })
    })?;
    let most = calls.iter().map(|call| call.0).max().unwrap_or(0);
    ensure!(most <= 4, "there were {most} calls at once, with a limit of 4");
    let threads = calls.iter().map(|call| call.1).collect::<HashSet<_>>().len();
    ensure!(threads <= 40, "200 calls, 4 at a time, used {threads} threads");
    Ok(())
}

/// There is one place, and every call panics. If the first keeps it, the others wait for ever.
#[test]
fn a_call_that_panics_gives_its_place_back() -> Result<()> {
    let limit = Limit::new(1);
    let fail = move || limit.blocking(|| panic::resume_unwind(Box::new("on purpose")));
    in_tasks(1, 3, move || _ = panic::catch_unwind(panic::AssertUnwindSafe(&fail))).map(drop)
}

/// Runs `work` in each of `count` tasks, and returns the results.
fn in_tasks<T: Send + 'static>(
    procs: usize,
    count: usize,
    work: impl Fn() -> T + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let ((sender, results), work) = (mpsc::channel(), Arc::new(work));
    let start = move || {
        for (sender, work) in vec![(sender, work); count] {
            spawn(move || _ = sender.send(work()));
        }
    };
    watched(move || {
        // SAFETY: these tasks hold nothing that is tied to a thread while they park.
        unsafe { run(procs, start) }?;
        let results: Vec<T> = results.iter().collect();
        ensure!(results.len() == count, "a task ended in that panic");
        Ok(results)
    })
}
