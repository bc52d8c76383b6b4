//! The checks for exercise 11.2. They use one processor, so that no thief can come to the rescue.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Sender};

use ch11_work_stealing::{run, spawn, yield_now};
use exercise_kit::{Result, ensure, watched};

/// Enough for a limit on turns, or for one on time.
const HOPS: u32 = 50_000;

/// A bystander is in the ring. Each task of a chain spawns the next and ends, so `next` is never empty.
#[test]
fn a_chain_of_wake_ups_lets_the_ring_have_a_turn() -> Result<()> {
    let (sender, outcome) = mpsc::channel();
    as_a_task(move || {
        let has_run = Arc::new(AtomicBool::new(false));
        let flag = has_run.clone();
        spawn(move || flag.store(true, SeqCst));
        relay(HOPS, has_run, sender);
    })?;
    ensure!(watched(move || Ok(outcome.recv()?))?, "after {HOPS} hops, it had still not run");
    Ok(())
}

/// Of two tasks that are spawned together, the second is in `next`. It should nearly always run first,
/// and go on doing so however long the program has been running.
#[test]
fn a_new_task_usually_jumps_the_queue() -> Result<()> {
    let second_ran_first = || {
        let (sender, order) = mpsc::channel();
        for (is_second, sender) in [(false, sender.clone()), (true, sender)] {
            spawn(move || _ = sender.send(is_second));
        }
        (0..3).for_each(|_| yield_now());
        order.try_recv() == Ok(true)
    };
    let count = as_a_task(move || (0..200).filter(|_| second_ran_first()).count())?;
    ensure!(count >= 150, "the task in `next` ran first in only {count} of 200 rounds");
    Ok(())
}

fn relay(hops_left: u32, bystander_has_run: Arc<AtomicBool>, outcome: Sender<bool>) {
    match bystander_has_run.load(SeqCst) {
        false if hops_left > 0 => spawn(move || relay(hops_left - 1, bystander_has_run, outcome)),
        has_run => _ = outcome.send(has_run),
    }
}

fn as_a_task<T: Send + 'static>(check: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || Ok(unsafe { run(1, check) }?))
}
