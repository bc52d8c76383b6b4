//! A worker's loop: get a processor, run tasks until there are none, give it back.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::{io, thread};

use super::current::Worker;
use super::life;
use super::ready::inject;
use super::search::Search;
use crate::platform::overflow;
use crate::state::clock;
use crate::state::processor::Processor;
use crate::state::shared::{Phase, Shared};
use crate::state::status::Activity;
use crate::state::task::Runnable;
use crate::state::trace::{Actor, Cause, Event, Pause};
use crate::structures::idle::Surroundings;

/// Starts one of the runtime's threads. Shutdown joins it.
pub fn start_thread(shared: &Arc<Shared>, name: &str, body: fn(Arc<Shared>)) -> io::Result<()> {
    let its_shared = shared.clone();
    let thread = thread::Builder::new().name(name.to_owned()).spawn(move || body(its_shared))?;
    shared.threads.lock().unwrap().push(thread);
    Ok(())
}

pub fn start(shared: &Arc<Shared>) -> io::Result<()> {
    start_thread(shared, "netpoller", |shared| {
        overflow::with_signal_stack(|| Worker::enter(shared, work))
    })
}

impl Surroundings for Arc<Shared> {
    fn has_queued_tasks(&self) -> bool {
        !self.global_queue.is_empty() || self.stealers.iter().any(|queue| !queue.is_empty())
    }

    fn start_worker(&self) -> bool {
        start(self).is_ok()
    }

    fn interrupt_poller(&self) {
        self.netpoll.interrupt();
    }
}

fn work(worker: &Worker) {
    let shared = &worker.shared;
    let mut leases = shared.leases.lock().unwrap();
    if let Some(tracer) = &shared.tracer {
        tracer.introduce_thread(Actor::Worker(leases.len() as u32));
    }
    leases.push(worker.lease.clone());
    drop(leases);

    let mut search = Search::new(shared);
    while let Some(processor) = shared.idle.wait_for_processor(shared, || search.sleep_in_poller())
    {
        shared.trace(Event::TakeProcessor { processor: processor.index });
        shared.note_time(clock::now());
        worker.shard.set(processor.index);
        search.is_spinning = true;
        run_tasks(worker, &mut search, processor);
        if worker.stacks.empty(&shared.stacks) {
            shared.caller.unpark();
        }
        suspect_deadlock(shared);
    }
}

/// Runs tasks for as long as there are any, and we keep the processor: Go's `schedule`.
fn run_tasks(worker: &Worker, search: &mut Search, mut processor: Box<Processor>) {
    let shared = &worker.shared;
    while let Some(task) = search.find_task(&mut processor) {
        if shared.has_reached(Phase::Halted) {
            return;
        }
        if shared.always_migrate && ran_here_last(worker, &task) {
            return pass_to_another_worker(shared, processor, task);
        }
        let pause = execute(worker, processor, &task);
        let Some(still_ours) = worker.lease.end() else {
            return settle_without_processor(worker, task, pause);
        };
        processor = still_ours;
        match pause {
            Pause::Yield | Pause::Preempt => requeue(shared, &mut processor, task),
            Pause::Park { .. } => {
                if let Some(woken_already) = commit_park(shared, task) {
                    processor.push_next(woken_already, shared);
                }
            }
            Pause::Exit => life::bury(worker, task),
        }
    }
    shared.trace(Event::ReleaseProcessor { processor: processor.index });
    shared.idle.release(shared, processor, search.is_spinning);
}

/// Lends the processor to a task, and runs it until it pauses.
#[inline(always)]
fn execute(worker: &Worker, processor: Box<Processor>, task: &Runnable) -> Pause {
    let shared = &worker.shared;
    life::give_stack(worker, task);
    task.set_activity(Activity::Running);
    shared.trace(Event::Run { task: task.id(), processor: processor.index });
    worker.lease.begin(processor);
    // SAFETY: it has just been given a stack, and a task that exits is never queued again.
    let pause = unsafe { worker.resume(task) };
    task.set_activity(match pause {
        Pause::Park { wait, has_deadline } => Activity::Parked { wait, has_deadline },
        _ => Activity::Runnable,
    });
    shared.trace(Event::Pause { task: task.id(), why: pause });
    pause
}

/// Returns the task if its wake-up came first.
fn commit_park(shared: &Shared, task: Runnable) -> Option<Runnable> {
    task.park().inspect(|task| shared.trace(Event::Wake { task: task.id(), by: Cause::EarlyNews }))
}

/// Go's `Gosched` always uses the global queue, and pays for its lock. We do only when that is the
/// way to get behind everyone who is waiting.
fn requeue(shared: &Arc<Shared>, processor: &mut Processor, task: Runnable) {
    if shared.global_queue.is_empty() {
        // No worker is woken, since this one is about to take a task out again.
        processor.push(task, shared);
    } else {
        inject(shared, task);
    }
}

/// Deals with a task that lost our processor while it ran.
#[cold]
fn settle_without_processor(worker: &Worker, task: Runnable, pause: Pause) {
    let shared = &worker.shared;
    if worker.is_extra.take() {
        shared.idle.adjust_worker_limit(-1);
    }
    // First, so that queueing the task offers us an idle processor and does not start a thread.
    shared.idle.add_free_worker();
    let still_runnable = match pause {
        Pause::Yield | Pause::Preempt => Some(task),
        Pause::Park { .. } => commit_park(shared, task),
        Pause::Exit => return life::bury(worker, task),
    };
    if let Some(task) = still_runnable {
        inject(shared, task);
    }
}

/// A worker that stops with no event and no timer to come asks the caller of `run` to take a look.
fn suspect_deadlock(shared: &Shared) {
    // SeqCst pairs with `supervise::until_finished`: either its check sees that we have stopped, or
    // we see that it has cleared the flag.
    if shared.netpoll.waiter_count() == 0
        && shared.netpoll.timers.is_empty()
        && !shared.deadlock_is_suspected.swap(true, SeqCst)
    {
        shared.caller.unpark();
    }
}

fn ran_here_last(worker: &Worker, task: &Runnable) -> bool {
    let here = std::ptr::from_ref(worker).addr();
    task.context().last_worker.replace(here) == here
}

#[cold]
fn pass_to_another_worker(shared: &Arc<Shared>, mut processor: Box<Processor>, task: Runnable) {
    processor.push_next(task, shared);
    shared.trace(Event::ReleaseProcessor { processor: processor.index });
    shared.idle.hand_off(shared, processor);
    // We may yet take that offer ourselves, and then we come round to here again.
    thread::yield_now();
    shared.idle.add_free_worker();
}
