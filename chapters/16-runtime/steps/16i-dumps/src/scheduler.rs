//! Which task runs next, and on which thread.

mod global_queue;
mod idle;
mod lease;
pub mod park;
pub mod preempt;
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
use self::worker::with_worker;
use crate::housekeeper::Housekeeper;
use crate::netpoll::Netpoll;
use crate::stack::pool::StackPool;
use crate::stack::slab::Guards;
use crate::task::Task;
use crate::task::registry::Registry;
use crate::threads::Threads;

pub struct Settings {
    pub procs: usize,
    /// More than `procs`.
    pub max_threads: usize,
    pub stack_size: usize,
    pub guards: Guards,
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
    shutdown: Shutdown,
    sysmon: Sysmon,
    /// One for each thread of the blocking share.
    pub permits: Semaphore,
    pub netpoll: Netpoll,
    pub registry: Registry,
    pub housekeeper: Housekeeper,
}

/// Makes a task runnable: Go's `goready`.
pub fn unpark(task: Box<Task>) {
    with_worker(|worker| match worker {
        Some(worker) if Arc::ptr_eq(&worker.scheduler, &task.scheduler) => {
            let scheduler = &worker.scheduler;
            worker.lease.with_processor(|processor| match processor {
                Some(processor) => processor.push_next(task),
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
    with_worker(|worker| worker.map(|worker| worker.scheduler.clone())).ok_or_else(|| {
        io::Error::other(format!(
            "netpoller: {purpose} was called outside a task; call it inside Runtime::run"
        ))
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
            idle: Idle::new(processors.collect()),
            leases: Mutex::default(),
            permits: Semaphore::new(threads.blocking_share),
            threads,
            netpoll: Netpoll::new(procs)?,
            stacks: StackPool::new(settings.stack_size, settings.guards),
            registry: Registry::new(procs),
            shutdown: Shutdown::new(),
            housekeeper: Housekeeper::new(),
            sysmon: Sysmon::default(),
        }))
    }

    /// Starts the threads that must be there before any task is.
    pub fn start(self: &Arc<Self>) -> io::Result<()> {
        self.start_thread("sysmon", sysmon::run)?;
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
