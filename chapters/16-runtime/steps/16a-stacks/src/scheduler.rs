//! Which task runs next, and on which thread.

mod global_queue;
mod idle;
mod lease;
pub mod preempt;
mod processor;
mod run_queue;
mod sysmon;
pub mod worker;

use std::cell::Cell;
use std::sync::{Mutex, mpsc};
use std::{io, thread};

use self::global_queue::GlobalQueue;
use self::idle::Idle;
use self::lease::Lease;
use self::processor::Processor;
use self::run_queue::Stealer;
use self::worker::lease;
use crate::netpoll::Netpoll;
use crate::safe_point;
use crate::stack::pool::StackPool;
use crate::stack::slab::Guards;
use crate::task::{Task, park};

thread_local! {
    static CURRENT: Cell<Option<&'static Scheduler>> = const { Cell::new(None) };
}

pub struct Scheduler {
    global_queue: GlobalQueue,
    /// The thieves' end of every processor's queue.
    stealers: Vec<Stealer<Task>>,
    idle: Idle,
    /// Every worker's lease.
    leases: Mutex<Vec<&'static Lease>>,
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
    let scheduler: &'static Scheduler = Box::leak(Box::new(scheduler));
    scheduler.start_thread("sysmon", sysmon::run)?;

    let (sender, outcome) = mpsc::channel();
    let body = Box::new(move || drop(sender.send(first())));
    scheduler.inject([Task::new(&scheduler.stacks, body)?]);
    outcome.recv().map_err(|_| io::Error::other("first task panicked"))
}

/// Starts a task: Go's `go` statement. It panics if there is no stack to be had.
pub fn spawn(body: impl FnOnce() + Send + 'static) {
    try_spawn(body).expect("cannot map a stack for a new task");
}

/// Starts a task, if there is a stack to be had.
pub fn try_spawn(body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    safe_point();
    unpark(Task::new(&current().stacks, Box::new(body))?);
    Ok(())
}

/// Makes a task runnable: Go's `goready`.
pub fn unpark(task: Box<Task>) {
    let scheduler = current();
    lease().with_processor(|processor| match processor {
        Some(processor) => processor.push_next(task),
        None => scheduler.global_queue.push([task]),
    });
    scheduler.idle.wake_worker(scheduler);
}

/// Goes to the back of the run queue. Go's `Gosched` uses the global queue, and pays for its lock.
pub fn yield_now() {
    park(|task| {
        // No worker is woken, since this one is about to look for a task itself.
        lease().with_processor(|processor| match processor {
            Some(processor) => processor.push([task]),
            None => current().inject([task]),
        });
        None
    });
}

/// Never inlined, so that a task that has moved reads the thread-local of the thread it is on now.
#[inline(never)]
pub fn current() -> &'static Scheduler {
    CURRENT.get().expect("this call needs a task, so make it inside `run`")
}

impl Scheduler {
    /// Queues tasks for whichever worker gets to them first: Go's `injectglist`.
    fn inject(&'static self, tasks: impl IntoIterator<Item = Box<Task>>) {
        self.global_queue.push(tasks);
        self.wake_worker_if_needed();
    }

    /// Wakes a worker if any queue holds a task.
    fn wake_worker_if_needed(&'static self) {
        if !self.global_queue.is_empty() || self.stealers.iter().any(|queue| !queue.is_empty()) {
            self.idle.wake_worker(self);
        }
    }

    fn start_thread(&'static self, name: &str, body: fn(&'static Scheduler)) -> io::Result<()> {
        thread::Builder::new().name(name.to_owned()).spawn(move || {
            CURRENT.set(Some(self));
            body(self);
        })?;
        Ok(())
    }
}
