//! The checks for exercise 16k.3.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ch16k_fast_paths::sync::WaitGroup;
use ch16k_fast_paths::{Runtime, SLABS_MAPPED, STACKS_TAKEN, sleep, spawn};
use exercise_kit::{Result, alone, ensure};

/// Five thousand tasks run one after another, and the worker never goes idle.
#[test]
fn one_task_at_a_time_needs_one_slab() -> Result<()> {
    run(|| {
        let counts = || [&SLABS_MAPPED, &STACKS_TAKEN].map(|count| count.load(Relaxed));
        let before = counts();
        (0..5000).for_each(|_| spawn(|| ()).join().unwrap());
        let [slabs, taken] = [0, 1].map(|index| counts()[index] - before[index]);
        ensure!(slabs <= 1, "with two tasks at most, the pool mapped {slabs} more slabs");
        ensure!(taken <= 10, "{taken} tasks took their stack from the pool");
        Ok(())
    })
}

/// The worker empties its cache each time that it goes idle. If it gives back more than it had, the
/// pool promises stacks that are not there, and a crowd of tasks finds that out.
#[test]
fn every_promise_is_kept_after_idling() -> Result<()> {
    run(|| {
        for _ in 0..20 {
            spawn(|| ()).join().unwrap();
            sleep(Duration::from_millis(2));
        }
        let gate = WaitGroup::default();
        gate.add(1);
        let tasks = Vec::from_iter((0..200).map(|_| {
            let (gate, started) = (gate.clone(), WaitGroup::default());
            let its_start = started.clone();
            started.add(1);
            let task = spawn(move || {
                its_start.done();
                gate.wait();
            });
            started.wait();
            task
        }));
        gate.done();
        ensure!(tasks.into_iter().all(|task| task.join().is_ok()), "a task panicked");
        Ok(())
    })
}

fn run(first: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks use no thread-local, and hold nothing thread-bound while they wait.
    alone(move || unsafe { Runtime::new().procs(1).without_sysmon().run(first) }?)
}
