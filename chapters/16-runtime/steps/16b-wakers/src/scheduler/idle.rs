//! Processors with nothing to do, and workers with no processor.
//!
//! This file brings the two together. `spinning` decides when that is needed, and `sleep` is what a
//! worker does meanwhile.

mod sleep;
mod spinning;

use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::processor::Processor;
use super::{Scheduler, worker};

pub struct Idle {
    procs: usize,
    spinning: AtomicUsize,
    /// The length of `State::processors`, for reading without the lock.
    idle_processors: AtomicUsize,
    state: Mutex<State>,
    offered: Condvar,
    became_busy: Condvar,
}

#[derive(Default)]
struct State {
    processors: Vec<Processor>,
    /// Processors that the next free worker should take. Each counts as spinning already.
    offers: Vec<Processor>,
    /// Workers that are in `wait_for_processor`, or on their way there.
    free_workers: usize,
    /// Whether one of those is asleep in the poller.
    is_polling: bool,
    /// Whether one of those is on watch.
    is_watching: bool,
    /// Whether a poll has ended since the last watch began. If not, all is quiet and watches stop.
    poll_has_ended: bool,
    sysmon_is_asleep: bool,
}

impl Idle {
    pub fn new(processors: Vec<Processor>) -> Idle {
        Idle {
            procs: processors.len(),
            spinning: AtomicUsize::new(0),
            idle_processors: AtomicUsize::new(processors.len()),
            state: Mutex::new(State { processors, ..State::default() }),
            offered: Condvar::new(),
            became_busy: Condvar::new(),
        }
    }

    /// Gives a processor that sysmon has taken to another worker: Go's `handoffp`. Even if its queue
    /// is empty, someone has to poll.
    pub fn hand_off(&self, scheduler: &Arc<Scheduler>, processor: Processor) {
        self.offer(scheduler, self.state.lock().unwrap(), processor);
    }

    /// Counts a worker that has lost its processor, and is about to wait for another.
    pub fn add_free_worker(&self) {
        self.state.lock().unwrap().free_workers += 1;
    }

    /// Asks again for a thread that was refused.
    pub fn retry_offers(&self, scheduler: &Arc<Scheduler>) {
        let state = self.state.lock().unwrap();
        let wanted = state.offers.len() + usize::from(!state.processors.is_empty());
        if wanted > state.free_workers {
            self.rouse_worker(scheduler, state, wanted);
        }
    }

    /// Sleeps for as long as every processor is idle.
    pub fn wait_until_busy(&self) {
        let mut state = self.state.lock().unwrap();
        state.sysmon_is_asleep = state.processors.len() == self.procs;
        drop(self.became_busy.wait_while(state, |state| state.sysmon_is_asleep).unwrap());
    }

    fn take_idle_processor(&self, state: &mut State) -> Option<Processor> {
        let processor = state.processors.pop()?;
        self.idle_processors.fetch_sub(1, Relaxed);
        if mem::take(&mut state.sysmon_is_asleep) {
            self.became_busy.notify_one();
        }
        Some(processor)
    }

    /// Finds a worker for `processor`, or starts one: Go's `startm`.
    fn offer(
        &self,
        scheduler: &Arc<Scheduler>,
        mut state: MutexGuard<State>,
        processor: Processor,
    ) {
        self.spinning.fetch_add(1, Relaxed);
        state.offers.push(processor);
        if state.is_polling && state.offers.len() == state.free_workers {
            // The last free worker is in the poller, where it cannot hear the condition variable.
            scheduler.netpoll.interrupt();
        } else {
            let wanted = state.offers.len();
            self.rouse_worker(scheduler, state, wanted);
        }
    }

    /// Wakes a free worker, or starts one if fewer than `wanted` are free.
    fn rouse_worker(
        &self,
        scheduler: &Arc<Scheduler>,
        mut state: MutexGuard<State>,
        wanted: usize,
    ) {
        if wanted <= state.free_workers {
            drop(state);
            self.offered.notify_one();
        } else {
            // If the OS has no thread now, the offer stands, and sysmon will ask again.
            match scheduler.start_thread("worker", worker::run) {
                Ok(()) => state.free_workers += 1,
                Err(error) => support::warn("cannot start a worker", &error),
            }
        }
    }
}
