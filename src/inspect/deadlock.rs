//! Noticing that no task can ever run again: Go's `checkdead`.
//!
//! A false alarm would end a healthy program, so in doubt the answer is no.

use std::sync::Arc;

use crate::state::shared::Shared;
use crate::state::status::{Activity, Wait};
use crate::structures::idle::Surroundings;

/// Whether every task is waiting for another, and no thread is left that could end such a wait.
///
/// The tasks are looked at one by one, and one could be woken behind our back. But that would take a
/// processor out of idleness, so we look at the processors first and last.
pub fn is_certain(shared: &Arc<Shared>) -> bool {
    let Some(quiet_spell) = shared.idle.quiet_spell() else { return false };
    // Twice: first because it is cheap, and then because a task may have just started a thread.
    has_only_our_threads(shared)
        && is_every_task_stuck(shared)
        && has_only_our_threads(shared)
        && !shared.has_queued_tasks()
        && shared.idle.quiet_spell() == Some(quiet_spell)
}

fn is_every_task_stuck(shared: &Shared) -> bool {
    let tasks = shared.registry.tasks();
    let is_stuck = |activity| match activity {
        // Sleeping for ever is how a program says that it means to wait.
        Activity::Parked { wait, has_deadline: false } => {
            !wait.is_on_poller() && wait != Wait::Sleep
        }
        _ => false,
    };
    !tasks.is_empty() && tasks.iter().all(|task| is_stuck(task.activity().0))
}

/// Any other thread might be about to send on a channel.
fn has_only_our_threads(shared: &Shared) -> bool {
    let ours_and_the_caller = shared.threads.lock().unwrap().len() + 1;
    num_threads::num_threads().is_some_and(|all| all.get() == ours_and_the_caller)
}
