//! Which task runs next, and on which thread.

mod global_queue;
mod idle;
mod lease;
pub mod park;
pub mod preempt;
mod processor;
mod run_queue;
mod sysmon;
pub mod worker;

use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

use self::global_queue::GlobalQueue;
use self::idle::Idle;
use self::lease::Lease;
use self::preempt::safe_point;
use self::processor::Processor;
use self::run_queue::Stealer;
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

/// Runs `first` as a task, and returns when it does. As when Go's `main` returns, no other task
/// is waited for or cleaned up. Up to `procs` tasks run at once.
///
/// # Safety
///
/// Tasks move between threads whenever they wait. So no task may hold anything that is tied to a
/// thread while it waits, or touch a thread-local in a function that waits or may be inlined.
pub unsafe fn run<T: Send + 'static>(
    procs: usize,
    first: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    assert!(procs > 0, "with no procs, no task would ever run");
    let (queues, stealers): (Vec<_>, _) = (0..procs).map(|_| run_queue::new()).unzip();
    let idle = Idle::new(queues.into_iter().map(Processor::new).collect());
    let scheduler = Scheduler {
        global_queue: GlobalQueue::default(),
        stealers,
        idle,
        leases: Mutex::default(),
        netpoll: Netpoll::new()?,
        stacks: StackPool::new(Guards::best()),
    };
    let scheduler = Arc::new(scheduler);
    scheduler.start_thread("sysmon", sysmon::run)?;

    let (sender, outcome) = mpsc::channel();
    scheduler.stacks.reserve()?;
    unpark(Task::new(scheduler, Box::new(move || drop(sender.send(first())))));
    outcome.recv().map_err(|_| io::Error::other("first task panicked"))
}

/// Starts a task: Go's `go` statement. It panics if there is no stack to be had.
pub fn spawn(body: impl FnOnce() + Send + 'static) {
    try_spawn(body).expect("cannot map a stack for a new task");
}

/// Starts a task, if there is a stack to be had.
pub fn try_spawn(body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    safe_point();
    let scheduler = current("spawn")?;
    scheduler.stacks.reserve()?;
    unpark(Task::new(scheduler, Box::new(body)));
    Ok(())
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
            "netpoller: {purpose} was called outside a task; call it inside run"
        ))
    })
}

impl Scheduler {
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
