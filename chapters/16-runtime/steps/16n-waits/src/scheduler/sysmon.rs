//! The system monitor: a thread with no processor, which watches those that have one.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::Scheduler;
use crate::clock;
use crate::trace::{Actor, Event};

/// Stuck calls come in bursts, so after finding one sysmon looks again almost at once. Then its
/// naps grow until they reach the longest.
const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(1);

/// Past their share of the threads, hogs are made slowly. They cannot be refused while there is a
/// thread to be had: a hog may be polling for what only a queued task can do.
const SLOW_HOG_INTERVAL: Duration = Duration::from_millis(20);

/// These are only hints, so Relaxed.
#[derive(Default)]
pub struct Sysmon {
    tick: AtomicU32,
    thread: OnceLock<Thread>,
    may_be_summoned: AtomicBool,
}

impl Sysmon {
    /// Changes about once a millisecond, and is cheaper to read than the clock.
    #[inline]
    pub fn tick(&self) -> u32 {
        self.tick.load(Relaxed)
    }

    /// Cuts the nap short, but not twice in a row, since that takes a system call. Returns `false`
    /// if there is no sysmon.
    pub fn summon(&self) -> bool {
        let Some(thread) = self.thread.get() else { return false };
        if self.may_be_summoned.load(Relaxed) && self.may_be_summoned.swap(false, Relaxed) {
            thread.unpark();
        }
        true
    }
}

pub fn run(scheduler: &Arc<Scheduler>) {
    if let Some(tracer) = &scheduler.tracer {
        tracer.introduce_thread(Actor::Sysmon);
    }
    scheduler.sysmon.thread.get_or_init(thread::current);
    let mut nap = LONGEST_NAP;
    let mut last_hog = Instant::now();
    // An idle server should cost nothing, not even 1,000 naps a second.
    while scheduler.idle.wait_until_busy() {
        let began = Instant::now();
        thread::park_timeout(nap);
        let slept_in_full = began.elapsed() >= LONGEST_NAP;
        scheduler.sysmon.may_be_summoned.fetch_or(slept_in_full, Relaxed);
        scheduler.sysmon.tick.fetch_add(1, Relaxed);
        clock::note_time();
        scheduler.idle.retry_offers(scheduler);
        let found_any = retake(scheduler, &mut last_hog);
        // A second look settles whether a call is stuck. A stream of short calls gets no more.
        let suspects_a_call = nap == LONGEST_NAP
            && scheduler.leases.lock().unwrap().iter().any(|lease| lease.is_in_call());
        nap = if found_any || suspects_a_call { SHORTEST_NAP } else { LONGEST_NAP.min(4 * nap) };
    }
}

/// Finds new workers for the processors of those that are stuck. Returns whether there were any.
fn retake(scheduler: &Arc<Scheduler>, last_hog: &mut Instant) -> bool {
    let leases = scheduler.leases.lock().unwrap().clone();
    let mut hogs = leases.iter().filter(|lease| lease.is_hog()).count();
    let now = Instant::now();
    let mut found_any = false;
    for lease in leases {
        let may_take = hogs < scheduler.threads.hog_share
            || (now - *last_hog >= SLOW_HOG_INTERVAL
                && (scheduler.threads.may_start_worker() || scheduler.idle.has_free_worker()));
        if let Some(processor) = lease.retake() {
            scheduler.trace(Event::HandOff { processor: processor.index, is_hog: false });
            scheduler.idle.hand_off(scheduler, processor);
            found_any = true;
        } else if let Some(processor) = lease.preempt(now, may_take) {
            hogs += 1;
            *last_hog = now;
            scheduler.trace(Event::HandOff { processor: processor.index, is_hog: true });
            scheduler.idle.hand_off(scheduler, processor);
            found_any = true;
        }
    }
    found_any
}
