//! Safe points for calls that would end by themselves, which shutdown does not cut short.
//!
//! If a write unwinds, a `BufWriter` above it cannot know how much was sent, and throws away what
//! it holds. So a task is left to finish such calls, and to come to a wait.

use super::{has_news, safe_point};
use crate::scheduler::shutdown::unwind::is_due_to_unwind;
use crate::task::{self, Phase, Task};

/// Makes `call`, whose safe points do not unwind the task before `phase`.
pub fn not_before<T>(phase: Phase, call: impl FnOnce() -> T) -> T {
    let put_off = |task: &Task| task.unwinds_from.replace(phase.max(task.unwinds_from.get()));
    let Some(earlier) = task::with_running(put_off) else { return call() };
    let value = call();
    task::with_running(|task| task.unwinds_from.set(earlier));
    value
}

/// A safe point that does not unwind the task before `phase`.
pub fn safe_point_from(phase: Phase) {
    if has_news() {
        not_before(phase, safe_point);
    }
}

/// Passes on the result of writing `length` bytes. A task that does nothing but write must still
/// be stopped, and the one moment when that loses nothing is when all that it gave us has gone.
pub fn after_write(count: usize, length: usize) -> usize {
    if count == length {
        safe_point_from(Phase::Hurrying);
    }
    count
}

/// Whether a safe point would now unwind the caller.
pub fn is_stopping() -> bool {
    task::with_running(is_due_to_unwind).unwrap_or(false)
}
