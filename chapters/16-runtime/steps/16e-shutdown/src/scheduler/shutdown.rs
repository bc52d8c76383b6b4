//! Ending a runtime. Go just exits the process; a library has to leave it fit for more.
//!
//! A stack with live frames can be finished, unwound or leaked, and never just freed: its
//! destructors may be all that keeps some borrow from dangling. So we wake every task, and each
//! unwinds itself at its next wait. Those that are clearing up after the others go last. When they
//! have stopped ending, the rest are leaked.

pub mod unwind;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::Scheduler;
use super::park::wake;
use crate::task::Phase;
use crate::task::registry::{Record, Registry};

/// How long a task is given to come to a wait, and a write to find room.
pub const GRACE: Duration = Duration::from_millis(100);

/// How long we wait for any task to end, and then for any to leave its place in a queue.
const UNWIND_PATIENCE: Duration = Duration::from_secs(1);
const LEAK_PATIENCE: Duration = Duration::from_millis(100);

/// The atomics are Relaxed. We follow each change of phase by taking the registry's locks and
/// waking every task, and those carry it to anyone who would otherwise go on waiting.
pub struct Shutdown {
    phase: AtomicU8,
    /// How many tasks have stopped for good without ending.
    pub leaked: AtomicUsize,
    /// The thread that started the runtime, and will end it.
    caller: Thread,
}

impl Shutdown {
    pub fn new() -> Shutdown {
        let phase = AtomicU8::new(Phase::Running as u8);
        Shutdown { phase, leaked: 0.into(), caller: thread::current() }
    }

    pub fn has_begun(&self) -> bool {
        self.has_reached(Phase::Unwinding)
    }

    pub fn has_reached(&self, phase: Phase) -> bool {
        self.phase.load(Relaxed) >= phase as u8
    }

    /// Called when a task has left the registry, to spare `shut_down` the rest of its nap.
    pub fn note_ending(&self, registry: &Registry) {
        if self.has_begun() && registry.is_empty() {
            self.caller.unpark();
        }
    }
}

pub fn shut_down(scheduler: &Arc<Scheduler>) {
    let registry = &scheduler.registry;
    if cfg!(panic = "unwind") {
        unwind_all(scheduler);
    }
    // Each wakes once more, to take its waker out of whatever it is waiting for.
    enter(scheduler, Phase::Leaking);
    scheduler.threads.unpark_all();
    wait_for_progress(LEAK_PATIENCE, || still_going(scheduler));

    scheduler.idle.halt(scheduler);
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

fn unwind_all(scheduler: &Arc<Scheduler>) {
    let is_the_programs = |task: &Record| task.waker.spared_for().is_none();
    stop_sparing(left_behind(scheduler));
    enter(scheduler, Phase::Unwinding);
    // Progress does not lengthen this wait, so we ask only whether there is any work left.
    let work = work_left(scheduler, is_the_programs);
    wait_for_progress(GRACE, || work().min(1));
    enter(scheduler, Phase::Hurrying);
    // A destructor that is still running may need its helpers, and must not see them fail.
    if wait_for(scheduler, is_the_programs) {
        wait_for(scheduler, |_| true);
        stop_sparing(scheduler.registry.all());
        wait_for(scheduler, |_| true);
    }
}

/// Those that have outlived the task that they were started for. By now they are the program's own.
fn left_behind(scheduler: &Scheduler) -> Vec<Record> {
    let mut tasks = scheduler.registry.all();
    let alive = BTreeSet::from_iter(tasks.iter().map(|task| task.id));
    tasks.retain(|task| task.waker.spared_for().is_some_and(|id| !alive.contains(&id)));
    tasks
}

fn stop_sparing(tasks: Vec<Record>) {
    tasks.iter().for_each(|task| task.waker.spare_for(None));
    tasks.into_iter().for_each(|task| wake(task.waker));
}

fn enter(scheduler: &Scheduler, phase: Phase) {
    scheduler.shutdown.phase.store(phase as u8, Relaxed);
    scheduler.registry.all().into_iter().for_each(|task| wake(task.waker));
}

/// Waits for those tasks to end, and says whether they all did.
fn wait_for(scheduler: &Arc<Scheduler>, is_awaited: impl Fn(&Record) -> bool) -> bool {
    wait_for_progress(UNWIND_PATIENCE, work_left(scheduler, is_awaited))
}

/// A count that falls whenever one of those tasks ends, or begins to unwind: a destructor may have
/// to wait for all the others to begin.
fn work_left(scheduler: &Scheduler, is_awaited: impl Fn(&Record) -> bool) -> impl Fn() -> usize {
    let registry = &scheduler.registry;
    let last_id = registry.last_id();
    move || {
        let newest_before = registry.last_id();
        let (mut work, mut has_newer) = (0, false);
        for task in registry.all().iter().filter(|task| is_awaited(task)) {
            if task.id > last_id {
                has_newer = true;
            } else {
                work += if task.waker.was_unwound.load(Relaxed) { 1 } else { 2 };
            }
        }
        // We may have missed a task that was spawned while we looked. All the newer ones count as
        // one, or a task that spawns for ever would seem to be getting somewhere.
        work + usize::from(has_newer || registry.last_id() > newest_before)
    }
}

/// Returns `true` when `remaining` is zero, or `false` when it has not fallen for `patience`.
fn wait_for_progress(patience: Duration, remaining: impl Fn() -> usize) -> bool {
    let (mut fewest, mut since) = (usize::MAX, Instant::now());
    let mut nap = Duration::from_millis(1);
    loop {
        let remaining = remaining();
        if remaining == 0 {
            return true;
        } else if remaining < fewest {
            (fewest, since) = (remaining, Instant::now());
        } else if since.elapsed() >= patience {
            return false;
        }
        thread::park_timeout(nap);
        nap = (2 * nap).min(patience / 20);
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
