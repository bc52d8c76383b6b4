//! Which task runs next, and on which thread.

mod global_queue;
mod idle;
mod lease;
pub mod park;
pub mod preempt;
mod prefetch;
mod processor;
mod run_queue;
pub mod semaphore;
pub mod shutdown;
mod start;
mod sysmon;
pub mod worker;

use std::io;
use std::sync::{Arc, Mutex};

use self::global_queue::GlobalQueue;
use self::idle::Idle;
use self::lease::Lease;
use self::processor::Processor;
use self::run_queue::Stealer;
use self::semaphore::Semaphore;
use self::shutdown::Shutdown;
pub use self::start::start_task;
use self::sysmon::Sysmon;
use self::worker::cache::SpareTasks;
use self::worker::with_worker;
use crate::housekeeper::Housekeeper;
use crate::netpoll::Netpoll;
use crate::stack::pool::StackPool;
use crate::stack::slab::Guards;
use crate::task::Task;
use crate::task::registry::Registry;
use crate::task::waker::Waker;
use crate::threads::Threads;
use crate::trace::{Event, Tracer, WokenBy};

pub struct Settings {
    pub procs: usize,
    /// More than `procs`.
    pub max_threads: usize,
    pub stack_size: usize,
    pub guards: Guards,
    /// How many events to record, if any.
    pub trace_capacity: Option<usize>,
    pub always_migrate: bool,
}

pub struct Scheduler {
    global_queue: GlobalQueue,
    /// The thieves' end of every processor's queue.
    stealers: Vec<Stealer<Task>>,
    idle: Idle,
    /// Every worker's lease.
    leases: Mutex<Vec<Arc<Lease>>>,
    threads: Threads,
    stacks: StackPool,
    spare_tasks: SpareTasks,
    shutdown: Shutdown,
    sysmon: Sysmon,
    always_migrate: bool,
    /// One for each thread of the blocking share.
    pub permits: Semaphore,
    pub netpoll: Netpoll,
    pub registry: Registry,
    pub housekeeper: Housekeeper,
    pub tracer: Option<Tracer>,
}

/// As [`Waker::notify`], and the trace says why.
#[inline]
fn notify(waker: &Waker, by: WokenBy) -> Option<Box<Task>> {
    waker.notify().inspect(|task| task.scheduler.trace(Event::Wake { task: task.id, by }))
}

/// Makes a task runnable: Go's `goready`.
#[inline]
pub fn unpark(task: Box<Task>) {
    unpark_by(task, Processor::push_next);
}

/// Queues a task in its own runtime, and with `push` on the caller's processor if it can.
#[inline]
fn unpark_by(task: Box<Task>, push: impl FnOnce(&mut Processor, Box<Task>)) {
    with_worker(|worker| match worker {
        Some(worker) if Arc::ptr_eq(&worker.scheduler, &task.scheduler) => {
            let scheduler = &worker.scheduler;
            worker.lease.with_processor(|processor| match processor {
                Some(processor) => push(processor, task),
                None => scheduler.global_queue.push([task]),
            });
            scheduler.idle.wake_worker(scheduler);
        }
        // A clone, since once it is queued the task may end, and its runtime with it.
        _ => task.scheduler.clone().inject([task]),
    });
}

/// The calling task's scheduler, or an error that says what needed one.
pub fn current(purpose: &str) -> io::Result<Arc<Scheduler>> {
    with_current(purpose, |scheduler| Ok(scheduler.clone()))
}

/// Like [`current`], but it only lends the scheduler. `action` must not switch.
#[inline]
pub fn with_current<R>(
    purpose: &str,
    action: impl FnOnce(&Arc<Scheduler>) -> io::Result<R>,
) -> io::Result<R> {
    with_worker(|worker| worker.map(|worker| action(&worker.scheduler))).unwrap_or_else(|| {
        Err(io::Error::other(format!(
            "netpoller: {purpose} was called outside a task; call it inside Runtime::run"
        )))
    })
}

impl Scheduler {
    pub fn new(settings: &Settings) -> io::Result<Arc<Scheduler>> {
        let procs = settings.procs;
        let (queues, stealers): (Vec<_>, _) = (0..procs).map(|_| run_queue::new()).unzip();
        // The last is taken first, and that had better be number 0.
        let processors = queues.into_iter().enumerate().rev().map(Processor::new);
        let threads = Threads::new(procs, settings.max_threads);
        Ok(Arc::new(Scheduler {
            global_queue: GlobalQueue::default(),
            stealers,
            idle: Idle::new(processors.map(Box::new).collect()),
            leases: Mutex::default(),
            permits: Semaphore::new(threads.blocking_share),
            threads,
            netpoll: Netpoll::new(procs)?,
            stacks: StackPool::new(settings.stack_size, settings.guards),
            registry: Registry::new(procs),
            spare_tasks: SpareTasks::default(),
            shutdown: Shutdown::new(),
            housekeeper: Housekeeper::new(),
            sysmon: Sysmon::default(),
            tracer: settings.trace_capacity.map(Tracer::new),
            always_migrate: settings.always_migrate,
        }))
    }

    /// Starts the threads that must be there before any task is.
    pub fn start(self: &Arc<Self>, has_sysmon: bool) -> io::Result<()> {
        if has_sysmon {
            self.start_thread("sysmon", sysmon::run)?;
        }
        // This one is started here, so that a refusal is an error and not a wait.
        self.idle.add_free_worker();
        self.start_worker()
    }

    /// Queues tasks for whichever worker gets to them first: Go's `injectglist`.
    fn inject(self: &Arc<Self>, tasks: impl IntoIterator<Item = Box<Task>>) {
        self.global_queue.push(tasks);
        self.wake_worker_if_needed();
    }

    /// Wakes a worker if any queue holds a task.
    fn wake_worker_if_needed(self: &Arc<Self>) {
        if self.has_queued_tasks() {
            self.idle.wake_worker(self);
        }
    }

    pub fn has_queued_tasks(&self) -> bool {
        !self.global_queue.is_empty() || self.stealers.iter().any(|queue| !queue.is_empty())
    }

    #[inline(always)]
    pub fn trace(&self, event: Event) {
        if let Some(tracer) = &self.tracer {
            tracer.record(event);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.idle.is_busy()
    }

    pub fn idle_period(&self) -> Option<u64> {
        self.idle.idle_period()
    }

    pub fn thread_count(&self) -> usize {
        self.threads.count()
    }

    pub fn worker_count(&self) -> usize {
        self.leases.lock().unwrap().len()
    }

    pub fn trim_stacks(&self) -> bool {
        self.stacks.trim()
    }

    fn start_thread(self: &Arc<Self>, name: &str, body: fn(&Arc<Self>)) -> io::Result<()> {
        let scheduler = self.clone();
        self.threads.start(name, move || body(&scheduler))
    }

    fn start_worker(self: &Arc<Self>) -> io::Result<()> {
        let scheduler = self.clone();
        self.threads.start_worker(move || worker::run(&scheduler))
    }
}
