//! The spinning and idle protocol, under a worker's loop that has one queue and a poller.
//!
//! A model's tasks each keep their thread until all have started, and then the last one halts the
//! runtime. So a task that is left queued while workers sleep is a deadlock.

use std::mem;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use loom::sync::{Condvar, Mutex};
use loom::thread;

use super::scheduler::idle::Idle;
use crate::explore::with_preemptions;
use crate::primitives::atomic::AtomicUsize;
use crate::stand_ins::scheduler::processor::Processor;
use crate::stand_ins::scheduler::{Netpoll, Os, Reserve, Scheduler, Threads};

#[derive(Clone)]
struct Runtime(Arc<Shared>);

struct Shared {
    scheduler: Arc<Scheduler>,
    idle: Idle,
    /// std's, since it is no part of the model.
    unstarted_workers: AtomicIsize,
    /// Whether a worker is in the reserve. It is looked at only when there is no room for a thread.
    reserve: Mutex<bool>,
    /// Relaxed, like the global queue's length, so only the protocol's fences order it.
    queued: AtomicUsize,
    kernel: Mutex<Kernel>,
    kernel_has_news: Condvar,
    poller_slept: Condvar,
    unstarted_tasks: Mutex<usize>,
    task_started: Condvar,
    /// Whether a task gives its processor away before it waits, as in `blocking`.
    hands_off: bool,
}

#[derive(Default)]
struct Kernel {
    events: usize,
    is_interrupted: bool,
    has_sleeper: bool,
}

impl Os for Shared {
    fn start_worker(self: Arc<Shared>) -> bool {
        let has_room = self.unstarted_workers.fetch_sub(1, Relaxed) > 0
            || mem::take(&mut *self.reserve.lock().unwrap());
        has_room.then(|| thread::spawn(move || Runtime(self).work())).is_some()
    }

    fn has_reserve(&self) -> bool {
        *self.reserve.lock().unwrap()
    }

    fn interrupt_poller(&self) {
        self.kernel.lock().unwrap().is_interrupted = true;
        self.kernel_has_news.notify_one();
    }
}

impl Runtime {
    /// There are just enough workers for each task to have one.
    fn start(procs: usize, tasks: usize) -> Runtime {
        let Runtime(shared) = Runtime::with_room_for(tasks, procs, tasks);
        shared.idle.add_free_worker();
        shared.clone().start_worker();
        Runtime(shared)
    }

    fn with_room_for(workers: usize, procs: usize, tasks: usize) -> Runtime {
        let shared = Arc::new_cyclic(|this: &Weak<Shared>| Shared {
            scheduler: Arc::new(Scheduler {
                netpoll: Netpoll(Some(this.clone())),
                threads: Threads { reserve: Reserve(Some(this.clone())) },
            }),
            idle: Idle::new((0..procs).map(|_| Box::default()).collect()),
            unstarted_workers: (workers as isize).into(),
            reserve: Mutex::new(false),
            queued: AtomicUsize::new(0),
            kernel: Mutex::default(),
            kernel_has_news: Condvar::new(),
            poller_slept: Condvar::new(),
            unstarted_tasks: Mutex::new(tasks),
            task_started: Condvar::new(),
            hands_off: tasks > procs,
        });
        Runtime(shared)
    }

    fn wake_worker(&self) {
        self.0.idle.wake_worker(&self.0.scheduler);
    }

    fn wake_worker_if_needed(&self) {
        if self.0.queued.load(Relaxed) > 0 {
            self.wake_worker();
        }
    }

    /// As `unpark`.
    fn inject(&self) {
        self.0.queued.fetch_add(1, Relaxed);
        self.wake_worker();
    }

    /// As `worker::run`.
    fn work(&self) {
        while let Some(processor) =
            self.0.idle.wait_for_processor(&self.0.scheduler, || self.sleep_in_poller())
        {
            self.run_tasks(processor);
        }
    }

    /// As `Worker::run_tasks`.
    fn run_tasks(&self, processor: Box<Processor>) {
        let idle = &self.0.idle;
        let mut is_spinning = true;
        while self.take_task() {
            if mem::take(&mut is_spinning) {
                idle.stop_spinning();
                self.wake_worker_if_needed();
            }
            if self.0.hands_off {
                idle.hand_off(&self.0.scheduler, processor);
                self.run_task();
                return idle.add_free_worker();
            }
            self.run_task();
        }
        let is_spinning = is_spinning || idle.start_spinning();
        idle.release(processor);
        if is_spinning {
            idle.stop_spinning();
        }
        self.wake_worker_if_needed();
    }

    fn take_task(&self) -> bool {
        self.0.queued.fetch_update(Relaxed, Relaxed, |queued| queued.checked_sub(1)).is_ok()
    }

    fn run_task(&self) {
        let mut unstarted = self.0.unstarted_tasks.lock().unwrap();
        *unstarted -= 1;
        let is_last = *unstarted == 0;
        drop(unstarted);
        self.0.task_started.notify_all();
        if is_last { self.0.idle.halt(&self.0.scheduler) } else { self.wait_until_unstarted(0) }
    }

    fn wait_until_unstarted(&self, count: usize) {
        let mut unstarted = self.0.unstarted_tasks.lock().unwrap();
        while *unstarted > count {
            unstarted = self.0.task_started.wait(unstarted).unwrap();
        }
    }

    /// As `Worker::sleep_in_poller`. Each event wakes one task.
    fn sleep_in_poller(&self) -> bool {
        let mut kernel = self.0.kernel.lock().unwrap();
        while kernel.events == 0 && !kernel.is_interrupted {
            kernel.has_sleeper = true;
            self.0.poller_slept.notify_one();
            kernel = self.0.kernel_has_news.wait(kernel).unwrap();
        }
        let events = mem::take(&mut *kernel).events;
        drop(kernel);
        if events > 0 {
            self.0.queued.fetch_add(events, Relaxed);
        }
        events > 0
    }

    /// Leaves one worker in the poller, and a second free: on watch, asleep, or on its way there.
    fn raise_false_alarm(&self) {
        self.wait_for_poller();
        self.wake_worker();
        self.wait_for_poller();
    }

    fn wait_for_poller(&self) {
        let mut kernel = self.0.kernel.lock().unwrap();
        while !mem::take(&mut kernel.has_sleeper) {
            kernel = self.0.poller_slept.wait(kernel).unwrap();
        }
    }

    fn tell_kernel(&self, news: impl FnOnce(&mut Kernel)) {
        news(&mut self.0.kernel.lock().unwrap());
        self.0.kernel_has_news.notify_one();
    }
}

pub fn a_task_that_comes_as_the_last_spinner_gives_up_is_run() {
    with_preemptions(4, || {
        let runtime = Runtime::start(1, 1);
        // For a task that someone else has taken, so this worker will find nothing.
        runtime.wake_worker();
        runtime.inject();
    });
}

pub fn two_tasks_get_two_processors() {
    with_preemptions(2, || {
        let runtime = Runtime::start(2, 2);
        runtime.inject();
        runtime.inject();
    });
}

pub fn two_events_in_one_poll_get_two_processors() {
    with_preemptions(3, || Runtime::start(2, 2).tell_kernel(|kernel| kernel.events += 2));
}

pub fn someone_polls_while_the_poller_runs_a_task() {
    with_preemptions(3, || {
        let runtime = Runtime::start(2, 2);
        runtime.tell_kernel(|kernel| kernel.events += 1);
        runtime.wait_until_unstarted(1);
        runtime.tell_kernel(|kernel| kernel.events += 1);
    });
}

pub fn a_task_wakes_a_worker_that_is_asleep() {
    with_preemptions(2, || {
        let runtime = Runtime::start(2, 2);
        runtime.raise_false_alarm();
        runtime.inject();
        runtime.inject();
    });
}

pub fn the_worker_on_watch_takes_over_the_poller() {
    with_preemptions(2, || {
        let runtime = Runtime::start(2, 2);
        runtime.raise_false_alarm();
        runtime.tell_kernel(|kernel| kernel.events += 1);
        runtime.wait_until_unstarted(1);
        runtime.tell_kernel(|kernel| kernel.events += 1);
    });
}

pub fn a_processor_that_is_handed_off_finds_a_worker() {
    with_preemptions(3, || {
        let runtime = Runtime::start(1, 2);
        runtime.inject();
        runtime.inject();
    });
}

/// Sysmon plays the second task, so the first keeps its processor busy until sysmon has woken.
pub fn sysmon_wakes_when_a_processor_is_busy() {
    with_preemptions(2, || {
        let runtime = Runtime::start(2, 2);
        runtime.tell_kernel(|kernel| kernel.events += 1);
        assert!(runtime.0.idle.wait_until_busy());
        runtime.run_task();
    });
}

/// Sysmon would ask again, and hide it if this were not so.
pub fn a_worker_that_joins_the_reserve_as_a_thread_is_refused_is_called_up() {
    with_preemptions(3, || {
        let runtime = Runtime::with_room_for(0, 1, 1);
        let producer = runtime.clone();
        thread::spawn(move || producer.inject());
        *runtime.0.reserve.lock().unwrap() = true;
        // With the processor still idle this starts a poller, and otherwise a worker for the offer.
        runtime.0.idle.retry_offers(&runtime.0.scheduler);
        runtime.wait_until_unstarted(0);
    });
}
