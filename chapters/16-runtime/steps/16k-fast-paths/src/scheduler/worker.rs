//! A thread that runs tasks: Go's M.

pub(super) mod cache;
mod migrate;
mod poll;
mod search;

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{mem, process, ptr, thread};

use self::cache::Cache;
use self::poll::Woken;
use super::Scheduler;
use super::lease::Lease;
use super::processor::Processor;
use crate::clock;
use crate::task::status::Activity;
use crate::task::visits::Host;
use crate::task::{Pause, Task};
use crate::threads::Allowance;
use crate::trace::{Event, WokenBy};

thread_local! {
    static WORKER: Cell<*const Worker> = const { Cell::new(ptr::null()) };
}

/// Lends `action` this thread's worker, if it is one. `action` must not switch.
#[inline(always)]
pub fn with_worker<R>(action: impl FnOnce(Option<&Worker>) -> R) -> R {
    /// Never inlined, since the calling task may have moved.
    #[inline(never)]
    fn this_threads_worker() -> *const Worker {
        WORKER.get()
    }
    // SAFETY: `enter` keeps the worker alive for as long as the pointer is set.
    action(unsafe { this_threads_worker().as_ref() })
}

pub struct Worker {
    pub scheduler: Arc<Scheduler>,
    pub lease: Arc<Lease>,
    host: Arc<Host>,
    is_spinning: Cell<bool>,
    /// The last processor that we had. It picks a shard of the registry and of the timers.
    pub(super) shard: Cell<usize>,
    /// Whether the task has taken a permit, to unwind here at shutdown.
    has_permit: Cell<bool>,
    woken: RefCell<Woken>,
    /// Whether the last poll brought more than one socket's news.
    expects_events: Cell<bool>,
    pub(super) cache: Cache,
}

/// Where a worker waits, once it has no processor.
#[derive(PartialEq)]
enum Next {
    Idle,
    Reserve,
}

pub fn run(scheduler: &Arc<Scheduler>) {
    Worker::enter(scheduler, |worker| {
        scheduler.leases.lock().unwrap().push(worker.lease.clone());
        while let Some(processor) =
            scheduler.idle.wait_for_processor(scheduler, || worker.sleep_in_poller())
        {
            scheduler.trace(Event::TakeProcessor { processor: processor.index });
            clock::note_time();
            worker.shard.set(processor.index);
            worker.is_spinning.set(true);
            let next = match scheduler.always_migrate {
                false => worker.run_tasks(processor),
                true => worker.run_only_newcomers(processor),
            };
            worker.cache.empty(scheduler);
            // With no event and no timer to come, this may be a deadlock.
            if scheduler.netpoll.waiter_count() == 0 && scheduler.netpoll.timer_count() == 0 {
                scheduler.housekeeper.call();
            }
            if next == Next::Reserve && !scheduler.threads.reserve.wait(&worker.host) {
                scheduler.leases.lock().unwrap().retain(|it| !Arc::ptr_eq(it, &worker.lease));
                return scheduler.threads.retire();
            }
        }
    });
}

impl Worker {
    /// Makes this thread a worker for as long as `body` runs.
    pub(super) fn enter(scheduler: &Arc<Scheduler>, body: impl FnOnce(&Worker)) {
        if let Some(tracer) = &scheduler.tracer {
            tracer.introduce_worker();
        }
        let worker = Worker {
            scheduler: scheduler.clone(),
            lease: Arc::default(),
            host: Host::for_this_thread(),
            is_spinning: Cell::new(false),
            shard: Cell::new(0),
            has_permit: Cell::new(false),
            woken: RefCell::default(),
            expects_events: Cell::new(false),
            cache: Cache::default(),
        };
        WORKER.set(&worker);
        // A panic here is a bug in the scheduler, and would leave the thread-local dangling.
        catch_unwind(AssertUnwindSafe(|| body(&worker))).unwrap_or_else(|_| process::abort());
        WORKER.set(ptr::null());
        // A task that shutdown has given up on may still be running.
        while worker.host.has_guests() {
            thread::park();
        }
    }

    #[inline]
    pub fn belongs_to(&self, scheduler: &Arc<Scheduler>) -> bool {
        Arc::ptr_eq(&self.scheduler, scheduler)
    }

    /// Runs tasks for as long as there are any, and we keep the processor: Go's `schedule`.
    fn run_tasks(&self, mut processor: Box<Processor>) -> Next {
        while let Some(task) = self.find_task(&mut processor) {
            match self.give_turn(task, processor) {
                Some(still_ours) => processor = still_ours,
                None => return Next::Reserve,
            }
        }
        self.release(processor);
        Next::Idle
    }

    /// Runs one task until it pauses. Returns the processor, unless sysmon has taken it meanwhile.
    #[inline(always)]
    fn give_turn(&self, mut task: Box<Task>, processor: Box<Processor>) -> Option<Box<Processor>> {
        let scheduler = &self.scheduler;
        if self.stop_spinning() {
            scheduler.wake_worker_if_needed();
        }
        scheduler.trace(Event::Run { task: task.id, processor: processor.index });
        self.lease.begin(processor);
        let pause = self.execute(&mut task);
        let Some(mut processor) = self.lease.end() else {
            // First, so that queueing the task calls us up and does not start a thread.
            scheduler.threads.reserve.enlist();
            self.settle(task, pause, None);
            scheduler.idle.retry_offers(scheduler);
            return None;
        };
        self.settle(task, pause, Some(&mut processor));
        Some(processor)
    }

    /// Gives up a processor for which there is no task.
    fn release(&self, processor: Box<Processor>) {
        self.scheduler.trace(Event::ReleaseProcessor { processor: processor.index });
        self.scheduler.idle.release(processor);
        self.stop_spinning();
        // If a task has slipped in, this offers a processor, and we may well take it ourselves.
        self.scheduler.wake_worker_if_needed();
    }

    #[inline(always)]
    pub(super) fn execute(&self, task: &mut Task) -> Pause {
        task.visits.note(&self.host);
        task.waker.status.set(Activity::Running);
        let pause = task.run(|| self.cache.take_stack(&self.scheduler.stacks));
        task.waker.status.set(match pause {
            Pause::Park { reason, has_deadline } => Activity::Parked { reason, has_deadline },
            _ => Activity::Runnable,
        });
        self.scheduler.trace(Event::Pause { task: task.id, why: pause });
        if self.has_permit.take() {
            self.scheduler.permits.release();
        }
        pause
    }

    /// Does what a task asked for when it paused. It could not while it was on its own stack.
    #[inline(always)]
    pub(super) fn settle(&self, task: Box<Task>, pause: Pause, processor: Option<&mut Processor>) {
        let task = match pause {
            Pause::Yield | Pause::Preempt => task,
            Pause::Park { .. } => {
                let slot = ptr::from_ref(&task.waker.slot);
                // SAFETY: the task keeps its waker alive, and giving it away is the last that
                // `commit` does with the slot.
                let Some(refused) = unsafe { &*slot }.commit(task) else { return };
                self.scheduler.trace(Event::Wake { task: refused.id, by: WokenBy::EarlyNews });
                refused
            }
            Pause::Exit => return self.finish(task),
            Pause::Leak => return mem::forget(task),
        };
        match (processor, pause) {
            (Some(processor), Pause::Park { .. }) => processor.push_next(task),
            // No worker is woken, since this one is about to look for a task itself.
            (Some(processor), _) if self.scheduler.global_queue.is_empty() => {
                processor.push([task])
            }
            // Only so does it wait behind everyone.
            (Some(_), _) => self.scheduler.global_queue.push([task]),
            (None, _) => self.scheduler.inject([task]),
        }
    }

    /// Clears up after a task that has paused with `Exit`: Go's `goexit0`.
    fn finish(&self, mut task: Box<Task>) {
        let scheduler = &self.scheduler;
        // SAFETY: only the bottom frame is left on it, and that owns nothing.
        let stack = unsafe { task.coroutine.finish() };
        task.waker.status.set(Activity::Ended);
        task.visits.end_all_but_the_latest();
        self.cache.keep(scheduler, task, stack);
        scheduler.housekeeper.call();
    }

    /// Called as a blocking call begins. Nobody may be left to run tasks or to poll, so sysmon
    /// should not take a whole nap to notice.
    pub fn summon_sysmon(&self) {
        let scheduler = &self.scheduler;
        if !scheduler.idle.has_idle_processor()
            && !scheduler.sysmon.summon()
            && scheduler.has_queued_tasks()
        {
            // With no sysmon, nobody would ever take the processor.
            self.give_up_processor();
        }
    }

    /// Called before a wait that keeps the thread. What it is waiting for may need this processor.
    pub fn give_up_processor(&self) {
        if let Some(processor) = self.lease.end() {
            self.scheduler.trace(Event::HandOff { processor: processor.index, is_hog: false });
            self.scheduler.idle.hand_off(&self.scheduler, processor);
        }
    }

    /// Takes a permit if one is free, and keeps it until the task pauses.
    pub(super) fn take_permit(&self, must_leave_one: bool) -> bool {
        let permits = &self.scheduler.permits;
        // To be sure that one is left, we hold it while we take ours.
        let left = if must_leave_one { permits.try_acquire() } else { None };
        if must_leave_one && left.is_none() {
            return false;
        }
        let Some(ours) = permits.try_acquire() else { return false };
        // `execute` will give it back.
        mem::forget(ours);
        self.has_permit.set(true);
        true
    }

    /// A task that has panicked has no permit, and cannot park to wait for one.
    pub(super) fn allow_for_panic(&self) -> Option<Allowance> {
        (thread::panicking() && !self.has_permit.get())
            .then(|| self.scheduler.threads.allow_another_worker())
    }
}
