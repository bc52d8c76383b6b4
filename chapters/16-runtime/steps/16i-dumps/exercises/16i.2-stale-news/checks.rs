//! The checks for exercise 16i.2. There is one processor, so a woken task has to queue.

use ch16i_dumps::sync::WaitGroup;
use ch16i_dumps::{Runtime, dump, spawn, yield_now};
use exercise_kit::{Result, ensure, watched};

/// A task is seen to wait, and is then woken by one that keeps the processor.
#[test]
fn a_task_that_has_been_woken_is_not_waiting() -> Result<()> {
    const WAITING: &str = "waiting for a wait group";
    in_a_task(|| {
        for _ in 0..20 {
            let gate = WaitGroup::default();
            gate.add(1);
            let theirs = gate.clone();
            let waiter = spawn(move || theirs.wait());
            let is_seen = (0..100_000).any(|_| {
                yield_now();
                dump().is_ok_and(|text| text.contains(WAITING))
            });
            ensure!(is_seen, "a task that waits is never shown as waiting");
            gate.done();
            let text = dump()?;
            ensure!(!text.contains(WAITING), "it is still shown as waiting:\n{text}");
            let _ = waiter.join();
        }
        Ok(())
    })
}

/// A running task is not in its slot either.
#[test]
fn the_caller_is_running() -> Result<()> {
    in_a_task(|| {
        let text = dump()?;
        ensure!(text.contains("1 running"), "nobody is running:\n{text}");
        Ok(())
    })
}

fn in_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { Runtime::new().procs(1).run(check) }?)
}
