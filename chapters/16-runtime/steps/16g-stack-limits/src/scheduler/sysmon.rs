//! The system monitor: a thread with no processor, which watches those that have one.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::Scheduler;
use crate::netpoll::Wait;

/// Stuck calls come in bursts, so after finding one sysmon looks again almost at once. Then it
/// doubles its nap until it reaches the longest.
const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(2);

/// Past their share of the threads, hogs are made slowly. They cannot be refused while there is a
/// thread to be had: a hog may be polling for what only a queued task can do.
const SLOW_HOG_INTERVAL: Duration = Duration::from_millis(20);

/// A busy worker polls once in 61 turns, and 61 whole time slices are too long to go without.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn run(scheduler: &Arc<Scheduler>) {
    let mut nap = LONGEST_NAP;
    let mut last_poll = Instant::now();
    let mut last_hog = Instant::now();
    // An idle server should cost nothing, not even 500 naps a second.
    while scheduler.idle.wait_until_busy() {
        thread::sleep(nap);
        scheduler.idle.retry_offers(scheduler);
        let found_any = retake(scheduler, &mut last_hog);
        nap = if found_any { SHORTEST_NAP } else { LONGEST_NAP.min(2 * nap) };
        if last_poll.elapsed() >= POLL_INTERVAL {
            scheduler.inject(scheduler.poll(Wait::No));
            last_poll = Instant::now();
        }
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
            scheduler.idle.hand_off(scheduler, processor);
            found_any = true;
        } else if let Some(processor) = lease.preempt(now, may_take) {
            hogs += 1;
            *last_hog = now;
            scheduler.idle.hand_off(scheduler, processor);
            found_any = true;
        }
    }
    found_any
}
