//! Noticing that no task can ever run again: Go's `checkdead`.
//!
//! A false alarm would end a healthy program, so in doubt the answer is no.

use crate::scheduler::Scheduler;
use crate::task::status::{Activity, WaitReason};

pub enum Verdict {
    No,
    /// Any other thread might be about to send on a channel.
    NotWhileOtherThreadsLive,
    Certain,
}

/// Whether every task is waiting for another, and no thread is left that could end such a wait.
///
/// The tasks are looked at one by one, and one could be woken behind our back. But that would take a
/// processor out of idleness, so we look at the processors first and last.
pub fn check(scheduler: &Scheduler) -> Verdict {
    let Some(idle_period) = scheduler.idle_period() else { return Verdict::No };
    if scheduler.netpoll.waiter_count() > 0 || scheduler.netpoll.timer_count() > 0 {
        return Verdict::No;
    }
    // No task can start a thread without ending the idle period.
    let ours_and_the_caller = scheduler.thread_count() + 1;
    if num_threads::num_threads().is_none_or(|all| all.get() != ours_and_the_caller) {
        return Verdict::NotWhileOtherThreadsLive;
    }
    let is_certain = is_every_task_stuck(scheduler)
        && !scheduler.has_queued_tasks()
        && scheduler.idle_period() == Some(idle_period);
    if is_certain { Verdict::Certain } else { Verdict::No }
}

fn is_every_task_stuck(scheduler: &Scheduler) -> bool {
    let tasks = scheduler.registry.all();
    let is_stuck = |activity| match activity {
        // Sleeping for ever is how a program says that it means to wait.
        Activity::Parked { reason, has_deadline: false } => {
            !reason.is_on_poller() && reason != WaitReason::Sleep
        }
        _ => false,
    };
    !tasks.is_empty() && tasks.iter().all(|task| is_stuck(task.waker.activity().0))
}
