//! Calls that would end by themselves, which shutdown does not cut short.
//!
//! If a write unwinds, a `BufWriter` above it cannot know how much was sent, and throws away what
//! it holds. So a task is left to finish such calls, and to come to a wait.

use std::io;
use std::time::{Duration, Instant};

use super::preempt::{has_news, safe_point};
use super::unwind::{SHUT_DOWN, is_due_to_unwind};
use crate::task::{self, Phase, Task};

/// How long a task is given to come to a wait, and a write to find room.
pub const GRACE: Duration = Duration::from_millis(100);

/// Makes `call`, whose safe points do not unwind the task before `phase`.
pub fn not_before<T>(phase: Phase, call: impl FnOnce() -> T) -> T {
    let put_off = |task: &Task| task.unwinds_from.replace(phase.max(task.unwinds_from.get()));
    let Some(earlier) = task::with_running(put_off) else { return call() };
    let value = call();
    task::with_running(|task| task.unwinds_from.set(earlier));
    value
}

/// The safe point at the start of a write. A task that does nothing else must still be stopped, so
/// one of its writes fails. Those after it work, since a buffer is flushed as it is dropped.
pub fn before_write() -> io::Result<()> {
    if !has_news() {
        return Ok(());
    }
    not_before(Phase::Leaking, safe_point);
    if not_before(Phase::Hurrying, is_stopping) {
        match task::with_running(|task| task.write_failed_at.get()).flatten() {
            None => {
                task::with_running(|task| task.write_failed_at.set(Some(Instant::now())));
                return Err(io::Error::other(SHUT_DOWN));
            }
            // It has ignored the error.
            Some(failed_at) if failed_at.elapsed() >= GRACE => safe_point(),
            Some(_) => {}
        }
    }
    Ok(())
}

/// Whether a safe point would now unwind the caller.
pub fn is_stopping() -> bool {
    task::with_running(is_due_to_unwind).unwrap_or(false)
}
