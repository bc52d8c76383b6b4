//! Everything that one runtime's threads have in common: Go's `sched`.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle, Thread};

use super::clock::{self, Moment};
use super::global_queue::GlobalQueue;
use super::netpoll::Netpoll;
use super::processor::Processor;
use super::registry::Registry;
use super::task::Runnable;
use super::trace::{Event, Place, Tracer};
use super::waker::Waker;
use crate::platform::stack_pool::{Guards, StackPool};
use crate::structures::idle::Idle;
use crate::structures::lease::Lease;
use crate::structures::run_queue::{self, Stealer};
use crate::structures::semaphore::Semaphore;

/// Each hog costs a thread and competes for a core. Past this many for each processor, hogs keep
/// their processors and other tasks wait.
const HOGS_PER_PROCESSOR: usize = 8;

pub struct Settings {
    pub procs: usize,
    pub stack_size: usize,
    /// More than `procs`.
    pub max_workers: usize,
    pub guards: Guards,
    /// How many events to record, if any.
    pub trace_capacity: Option<usize>,
    pub always_migrate: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Running,
    /// The first task has ended, and the others unwind at their next safe point.
    Stopping,
    /// No task resumes any more.
    Halted,
}

pub struct Shared {
    pub global_queue: GlobalQueue,
    /// The thieves' end of every processor's queue.
    pub stealers: Box<[Stealer<Runnable>]>,
    pub idle: Idle<Box<Processor>>,
    pub netpoll: Netpoll,
    pub stacks: StackPool,
    pub registry: Registry,
    /// Every worker's lease. The list only grows.
    pub leases: Mutex<Vec<Arc<Lease<Processor>>>>,
    pub threads: Mutex<Vec<JoinHandle<()>>>,
    /// The thread that called `Runtime::run`. It sleeps until it is needed.
    pub caller: Thread,
    pub sysmon: OnceLock<Thread>,
    /// The millisecond in which a task last cut sysmon's nap short.
    pub sysmon_summoned_at: AtomicU64,
    /// One for each worker that may be inside `blocking`.
    pub blocking_permits: Semaphore<Waker>,
    pub max_hogs: usize,
    pub always_migrate: bool,
    /// How often sysmon has woken. Only a hint, so Relaxed.
    pub tick: AtomicU32,
    pub deadlock_is_suspected: AtomicBool,
    pub tracer: Option<Tracer>,
    /// The time, as of sysmon's last tick or a worker's last waking. Reading the real clock would
    /// double the cost of a switch. Only dumps rely on it, so it is Relaxed.
    rough_millisecond: AtomicU64,
    last_task_id: AtomicU64,
    phase: AtomicU8,
}

impl Shared {
    pub fn new(settings: &Settings) -> io::Result<Shared> {
        let procs = settings.procs;
        let (queues, stealers): (Vec<_>, Vec<_>) = (0..procs).map(|_| run_queue::new()).unzip();
        // The last is taken first, and a trace reads best if that is P0.
        let processors = queues
            .into_iter()
            .enumerate()
            .rev()
            .map(|(index, queue)| Box::new(Processor::new(index, queue)));
        // Hogs and blocking calls share the spare workers, so one is always left for each processor.
        let spare_workers = settings.max_workers - procs;
        let max_hogs = (HOGS_PER_PROCESSOR * procs).min(spare_workers / 2);
        Ok(Shared {
            global_queue: GlobalQueue::default(),
            stealers: stealers.into(),
            idle: Idle::new(processors.collect(), settings.max_workers),
            netpoll: Netpoll::new(procs)?,
            stacks: StackPool::new(settings.stack_size, settings.guards),
            registry: Registry::new(procs),
            leases: Mutex::default(),
            threads: Mutex::default(),
            caller: thread::current(),
            sysmon: OnceLock::new(),
            sysmon_summoned_at: AtomicU64::new(u64::MAX),
            blocking_permits: Semaphore::new(spare_workers - max_hogs),
            max_hogs,
            always_migrate: settings.always_migrate,
            tick: AtomicU32::new(0),
            deadlock_is_suspected: AtomicBool::new(false),
            tracer: settings.trace_capacity.map(Tracer::new),
            rough_millisecond: AtomicU64::new(clock::millisecond(clock::now())),
            last_task_id: AtomicU64::new(0),
            phase: AtomicU8::new(Phase::Running as u8),
        })
    }

    #[inline(always)]
    pub fn trace(&self, event: Event) {
        if let Some(tracer) = &self.tracer {
            tracer.record(event);
        }
    }

    /// Adds tasks to the global queue, for the price of one lock.
    pub fn push_global(&self, tasks: impl IntoIterator<Item = Runnable>) {
        let traced =
            |task: &Runnable| self.trace(Event::Queue { task: task.id(), place: Place::Global });
        self.global_queue.edit(|queue| queue.extend(tasks.into_iter().inspect(traced)));
    }

    pub fn rough_millisecond(&self) -> u64 {
        self.rough_millisecond.load(Relaxed)
    }

    pub fn note_time(&self, now: Moment) {
        self.rough_millisecond.store(clock::millisecond(now), Relaxed);
    }

    pub fn next_task_id(&self) -> u64 {
        // Relaxed, since it only has to be unique.
        self.last_task_id.fetch_add(1, Relaxed) + 1
    }

    /// Relaxed: shutdown follows each change by taking the registry's locks and waking every task,
    /// and those carry it to anyone who would otherwise go on waiting.
    #[inline]
    pub fn has_reached(&self, phase: Phase) -> bool {
        self.phase.load(Relaxed) >= phase as u8
    }

    pub fn enter(&self, phase: Phase) {
        self.phase.store(phase as u8, Relaxed);
    }
}
