//! Which task runs next, and on which thread.

mod global_queue;
mod idle;
mod lease;
pub mod park;
pub mod preempt;
mod processor;
mod run_queue;
pub mod semaphore;
mod start;
mod sysmon;
pub mod worker;

use std::sync::{Arc, Mutex};
use std::{io, thread};

use self::global_queue::GlobalQueue;
use self::idle::Idle;
use self::lease::Lease;
use self::processor::Processor;
use self::run_queue::Stealer;
pub use self::start::start_task;
use self::worker::with_worker;
use crate::netpoll::{Netpoll, Wait};
use crate::stack::pool::StackPool;
use crate::stack::slab::Guards;
use crate::task::{Task, TaskList};

pub struct Scheduler {
    global_queue: GlobalQueue,
    /// The thieves' end of every processor's queue.
    stealers: Vec<Stealer<Task>>,
    idle: Idle,
    /// Every worker's lease.
    leases: Mutex<Vec<Arc<Lease>>>,
    stacks: StackPool,
    pub netpoll: Netpoll,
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
    pub fn new(procs: usize) -> io::Result<Arc<Scheduler>> {
        let (queues, stealers): (Vec<_>, _) = (0..procs).map(|_| run_queue::new()).unzip();
        let processors = queues.into_iter().map(Processor::new);
        Ok(Arc::new(Scheduler {
            global_queue: GlobalQueue::default(),
            stealers,
            idle: Idle::new(processors.collect()),
            leases: Mutex::default(),
            netpoll: Netpoll::new()?,
            stacks: StackPool::new(Guards::best()),
        }))
    }

    /// Starts the threads that must be there before any task is.
    pub fn start(self: &Arc<Self>) -> io::Result<()> {
        self.start_thread("sysmon", sysmon::run)
    }

    /// Queues tasks for whichever worker gets to them first: Go's `injectglist`.
    fn inject(self: &Arc<Self>, tasks: impl IntoIterator<Item = Box<Task>>) {
        self.global_queue.push(tasks);
        self.wake_worker_if_needed();
    }

    /// Wakes a worker if any queue holds a task.
    fn wake_worker_if_needed(self: &Arc<Self>) {
        if !self.global_queue.is_empty() || self.stealers.iter().any(|queue| !queue.is_empty()) {
            self.idle.wake_worker(self);
        }
    }

    /// Returns our tasks whose wait is over. Anyone else who was using our sockets is woken here.
    pub fn poll(self: &Arc<Self>, wait: Wait) -> TaskList {
        let tasks = self.netpoll.poll(wait).into_iter().filter_map(|waker| waker.notify());
        let (ours, others): (TaskList, _) =
            tasks.partition(|task| Arc::ptr_eq(&task.scheduler, self));
        others.into_iter().for_each(unpark);
        ours
    }

    fn start_thread(self: &Arc<Self>, name: &str, body: fn(&Arc<Self>)) -> io::Result<()> {
        let scheduler = self.clone();
        thread::Builder::new().name(name.to_owned()).spawn(move || body(&scheduler))?;
        Ok(())
    }
}
