//! The system monitor: a thread with no processor, which watches those that have one.

use std::thread;
use std::time::{Duration, Instant};

use crate::netpoll::Wait;
use crate::scheduler::Scheduler;

/// Stuck calls come in bursts, so after finding one sysmon looks again almost at once. Then it
/// doubles its nap until it reaches the longest.
const SHORTEST_NAP: Duration = Duration::from_micros(20);
const LONGEST_NAP: Duration = Duration::from_millis(2);

/// Each hog costs a thread and competes for a core. Past this many for each processor, hogs keep
/// their processors and other tasks wait.
const HOGS_PER_PROCESSOR: usize = 8;

/// A busy worker polls once in 61 turns, and 61 whole time slices are too long to go without.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn run(scheduler: &'static Scheduler) {
    let mut nap = LONGEST_NAP;
    let mut last_poll = Instant::now();
    loop {
        // An idle server should cost nothing, not even 500 naps a second.
        scheduler.idle.wait_until_busy();
        thread::sleep(nap);
        nap = if retake(scheduler) { SHORTEST_NAP } else { LONGEST_NAP.min(2 * nap) };
        if last_poll.elapsed() >= POLL_INTERVAL {
            scheduler.inject(scheduler.netpoll.poll(Wait::No));
            last_poll = Instant::now();
        }
    }
}

/// Finds new workers for the processors of those that are stuck. Returns whether there were any.
fn retake(scheduler: &'static Scheduler) -> bool {
    let leases = scheduler.leases.lock().unwrap().clone();
    let max_hogs = HOGS_PER_PROCESSOR * scheduler.stealers.len();
    let mut hogs = leases.iter().filter(|lease| lease.is_hog()).count();
    let now = Instant::now();
    let mut found_any = false;
    for lease in leases {
        let taken =
            lease.retake().or_else(|| lease.preempt(now, hogs < max_hogs).inspect(|_| hogs += 1));
        if let Some(processor) = taken {
            scheduler.idle.hand_off(scheduler, processor);
            found_any = true;
        }
    }
    found_any
}
