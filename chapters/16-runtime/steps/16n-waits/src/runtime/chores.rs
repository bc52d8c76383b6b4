//! What the thread that called `Runtime::run` does meanwhile: a round of chores, a few times a
//! second. While there are none, it never wakes.

use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::inspect::deadlock::{self, Verdict};
use crate::inspect::dump;
use crate::job::Handle;
use crate::scheduler::{Scheduler, unpark};
use crate::task::waker::Waker;
use crate::trace::{Event, WokenBy};

/// A stack that lies unused for a whole one of these gives its memory back.
const ROUND: Duration = Duration::from_millis(250);

/// Waits for the first task, whose epilogue must unpark this thread. The error is a deadlock.
pub fn until_finished<T>(scheduler: &Arc<Scheduler>, first: &Handle<T>) -> io::Result<()> {
    let mut next_round = None;
    // The tasks that have been swept, and those that will have lived for a round by the next.
    let (mut swept, mut seen) = (0, 0);
    let mut missed = Vec::new();
    while !first.is_finished() {
        if !scheduler.housekeeper.is_wanted() {
            thread::park();
            continue;
        }
        let due = *next_round.get_or_insert_with(|| Instant::now() + ROUND);
        if let Some(left) = due.checked_duration_since(Instant::now()) {
            thread::park_timeout(left);
            continue;
        }
        next_round = None;
        scheduler.housekeeper.begin_round();
        scheduler.free_spare_tasks();
        let was_busy = scheduler.is_busy();
        sweep(scheduler, swept, seen, &mut missed);
        (swept, seen) = (seen, scheduler.registry.last_id());
        if scheduler.trim_stacks() || swept < seen || (was_busy && !missed.is_empty()) {
            scheduler.housekeeper.call();
        }
        match deadlock::check(scheduler) {
            Verdict::Certain if !first.is_finished() => return Err(report_deadlock(scheduler)),
            // Nothing tells us when a thread ends.
            Verdict::NotWhileOtherThreadsLive => scheduler.housekeeper.call(),
            _ => {}
        }
    }
    Ok(())
}

/// A stack that is used again still has its last owner's pages. A task that has lasted, and is
/// parked, is taken out of its slot for long enough to give those back.
fn sweep(scheduler: &Scheduler, after_id: u64, up_to_id: u64, missed: &mut Vec<Weak<Waker>>) {
    if after_id < up_to_id {
        let due = scheduler.registry.find(|id| after_id < id && id <= up_to_id);
        missed.extend(due.iter().map(|record| Arc::downgrade(&record.waker)));
    }
    for waker in mem::take(missed).iter().filter_map(Weak::upgrade) {
        let Some(mut task) = waker.slot.take() else {
            missed.push(Arc::downgrade(&waker));
            continue;
        };
        task.coroutine.discard_unused_pages();
        if let Some(woken_meanwhile) = waker.slot.commit(task) {
            scheduler.trace(Event::Wake { task: woken_meanwhile.id, by: WokenBy::EarlyNews });
            unpark(woken_meanwhile);
        }
    }
}

fn report_deadlock(scheduler: &Scheduler) -> io::Error {
    let message =
        "netpoller: deadlock: every task is parked, and nothing is left that could wake one";
    let _ = write!(io::stderr(), "{message}\n{}", dump::describe(scheduler));
    io::Error::new(ErrorKind::Deadlock, message)
}
