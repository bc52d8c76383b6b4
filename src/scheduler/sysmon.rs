//! The system monitor: a thread with no processor, which watches those that have one.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use crate::state::clock::{self, Moment};
use crate::state::processor::Processor;
use crate::state::shared::Shared;
use crate::state::trace::{Actor, Event};
use crate::structures::lease::{Lease, Visit};

/// How long a task may run before it is asked to yield. Go allows 10 ms. One that has not yielded
/// by sysmon's next visit loses its processor.
const TIME_SLICE: Duration = Duration::from_millis(3);

const NAP: Duration = Duration::from_millis(1);

/// A blocking call that is still going after this long loses its processor.
const SHORT_NAP: Duration = Duration::from_micros(20);

struct Watched {
    lease: Arc<Lease<Processor>>,
    slice_began: Moment,
}

pub fn run(shared: Arc<Shared>) {
    if let Some(tracer) = &shared.tracer {
        tracer.introduce_thread(Actor::Sysmon);
    }
    shared.sysmon.get_or_init(thread::current);
    let mut watched = Vec::new();
    let mut nap = NAP;
    // An idle server should cost nothing, not even a thousand naps a second.
    while shared.idle.wait_until_busy() {
        thread::park_timeout(nap);
        // Relaxed, since the tick is only a hint.
        shared.tick.fetch_add(1, Relaxed);
        let now = clock::now();
        shared.note_time(now);
        for lease in &shared.leases.lock().unwrap()[watched.len()..] {
            watched.push(Watched { lease: lease.clone(), slice_began: now });
        }
        retake(&shared, &mut watched, now);
        // A second look settles whether a call is stuck. A stream of short calls gets no more than that.
        let suspects_a_call = nap == NAP && watched.iter().any(|each| each.lease.is_in_call());
        nap = if suspects_a_call { SHORT_NAP } else { NAP };
    }
}

/// Cuts sysmon's nap short, but only once a millisecond, since that takes a system call.
pub fn summon(shared: &Shared) {
    let now = shared.rough_millisecond();
    // Relaxed, since a summons too few or too many only changes when sysmon looks.
    if shared.sysmon_summoned_at.swap(now, Relaxed) != now
        && let Some(sysmon) = shared.sysmon.get()
    {
        sysmon.unpark();
    }
}

/// Finds new workers for the processors of those that are stuck.
fn retake(shared: &Arc<Shared>, watched: &mut [Watched], now: Moment) {
    let mut hogs = watched.iter().filter(|each| each.lease.is_hog()).count();
    for Watched { lease, slice_began } in watched {
        let is_hog = !lease.is_in_call();
        match lease.visit(now - *slice_began >= clock::nanos(TIME_SLICE), hogs < shared.max_hogs) {
            Visit::NewTask => *slice_began = now,
            Visit::Took(processor) => {
                hogs += usize::from(is_hog);
                shared.trace(Event::HandOff { processor: processor.index, is_hog });
                shared.idle.hand_off(shared, processor);
            }
            Visit::Nothing => {}
        }
    }
}
