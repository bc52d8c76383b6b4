//! Ending a runtime. Go just exits the process; a library has to leave it fit for more.
//!
//! A stack with live frames can be finished, unwound or leaked, and never just freed: its
//! destructors may be all that keeps some borrow from dangling. So we wake every task, and each
//! unwinds itself at its next safe point. When they have stopped ending, the rest are leaked.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::Scheduler;
use super::park::wake;
use super::unwind::Unwinder;
use crate::task::registry::Record;

/// How long we wait for any task to end, and then for any to leave its place in a queue.
const UNWIND_PATIENCE: Duration = Duration::from_secs(1);
const LEAK_PATIENCE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub enum Phase {
    Running,
    /// The first task has ended, and the others unwind at their next safe point.
    Unwinding,
    /// No task gets past a safe point any more.
    Leaking,
}

/// The atomics are Relaxed. We follow each change of phase by taking the registry's locks and
/// waking every task, and those carry it to anyone who would otherwise go on waiting.
pub struct Shutdown {
    phase: AtomicU8,
    /// How many tasks have begun to unwind.
    pub unwound: AtomicUsize,
    /// How many tasks have stopped for good without ending.
    pub leaked: AtomicUsize,
    /// The thread that started the runtime, and will end it.
    caller: Thread,
    pub unwinder: Unwinder,
}

impl Shutdown {
    pub fn new() -> Shutdown {
        let phase = AtomicU8::new(Phase::Running as u8);
        let (unwound, leaked) = (0.into(), 0.into());
        Shutdown { phase, unwound, leaked, caller: thread::current(), unwinder: Unwinder::new() }
    }

    #[inline]
    pub fn has_begun(&self) -> bool {
        self.has_reached(Phase::Unwinding)
    }

    #[inline]
    pub fn has_reached(&self, phase: Phase) -> bool {
        self.phase.load(Relaxed) >= phase as u8
    }
}

pub fn shut_down(scheduler: &Arc<Scheduler>) {
    let registry = &scheduler.registry;
    if cfg!(panic = "unwind") {
        enter(scheduler, Phase::Unwinding);
        // Newer tasks do not count, or one that spawns for ever would seem to be getting somewhere.
        let last_id = registry.last_id();
        let alive = || registry.find(|id| id <= last_id).len();
        // To begin is progress too, since a destructor may have to wait for all the others to.
        let at_first = alive();
        let yet_to_begin = || at_first.saturating_sub(scheduler.shutdown.unwound.load(Relaxed));
        wait_for_progress(scheduler, UNWIND_PATIENCE, || alive() + yet_to_begin());
    }
    // Each wakes once more, to take its waker out of whatever it is waiting for.
    enter(scheduler, Phase::Leaking);
    scheduler.threads.unpark_all();
    wait_for_progress(scheduler, LEAK_PATIENCE, || still_going(scheduler));

    scheduler.idle.halt(scheduler);
    scheduler.shutdown.unwinder.halt();
    // The registry keeps these for good, and they keep their stacks.
    let leaked = registry.all();
    scheduler.threads.join(!leaked.is_empty());
    leaked.iter().for_each(|task| task.body.abandon());
    scheduler.netpoll.shut_down().into_iter().for_each(wake);
    scheduler.stacks.free_all();
    if cfg!(panic = "unwind") && !leaked.is_empty() {
        report(&leaked);
    }
}

/// Called when a task has left the registry, so that `shut_down` need not wait for its next look.
pub fn note_ending(scheduler: &Scheduler) {
    if scheduler.shutdown.has_begun() && scheduler.registry.is_empty() {
        scheduler.shutdown.caller.unpark();
    }
}

fn enter(scheduler: &Scheduler, phase: Phase) {
    scheduler.shutdown.phase.store(phase as u8, Relaxed);
    scheduler.spare_tasks.free(scheduler);
    scheduler.registry.all().into_iter().for_each(|task| wake(task.waker));
}

/// Returns when every task has stopped, or when `remaining` has not fallen for `patience`.
fn wait_for_progress(
    scheduler: &Arc<Scheduler>,
    patience: Duration,
    remaining: impl Fn() -> usize,
) {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    while still_going(scheduler) > 0 {
        scheduler.shutdown.unwinder.start_if_needed(scheduler);
        let remaining = remaining();
        if remaining < fewest {
            (fewest, since) = (remaining, Instant::now());
        } else if since.elapsed() >= patience {
            return;
        }
        thread::park_timeout(patience / 20);
    }
}

fn still_going(scheduler: &Scheduler) -> usize {
    scheduler.registry.count().saturating_sub(scheduler.shutdown.leaked.load(Relaxed))
}

fn report(leaked: &[Record]) {
    let places: BTreeSet<_> = leaked.iter().map(|task| task.spawned_at).collect();
    let places: Vec<_> = places.iter().map(ToString::to_string).collect();
    let (count, plural) = (leaked.len(), if leaked.len() == 1 { "" } else { "s" });
    let line =
        format!("leaked {count} task{plural} that would not end, spawned at {}", places.join(", "));
    let _ = writeln!(io::stderr(), "netpoller: shutdown {line}");
}
