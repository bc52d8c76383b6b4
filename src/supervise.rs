//! What the thread that called `Runtime::run` does meanwhile. It runs no task, so it minds the stack
//! pool and looks out for deadlock. While neither needs it, it never wakes.

use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use crate::inspect::{deadlock, dump};
use crate::job::Handle;
use crate::state::shared::Shared;

/// A stack that lies unused for a whole one of these gives its memory back. It is also the longest
/// that a deadlock goes unreported.
const ROUND: Duration = Duration::from_millis(250);

/// Waits for the first task, whose epilogue must unpark this thread. The error is a deadlock.
pub fn until_finished<T>(shared: &Arc<Shared>, first: &Handle<T>) -> io::Result<()> {
    let mut next_round = None;
    while !first.is_finished() {
        // SeqCst, here and below, pairs with `worker::suspect_deadlock`.
        if !shared.stacks.trim_is_due() && !shared.deadlock_is_suspected.load(SeqCst) {
            thread::park();
            continue;
        }
        let due = *next_round.get_or_insert_with(|| Instant::now() + ROUND);
        if let Some(left) = due.checked_duration_since(Instant::now()) {
            thread::park_timeout(left);
            continue;
        }
        next_round = None;
        shared.stacks.trim();
        if shared.deadlock_is_suspected.swap(false, SeqCst)
            && deadlock::is_certain(shared)
            && !first.is_finished()
        {
            let message = "netpoller: deadlock: every task is parked, and nothing is left that could wake one";
            let _ = write!(io::stderr(), "{message}\n{}", dump::describe(shared));
            return Err(io::Error::new(ErrorKind::Deadlock, message));
        }
    }
    Ok(())
}
