//! A processor's ownership, between its worker and sysmon.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use loom::thread;

use super::structures::lease::{Lease, Visit};
use crate::explore::{Plain, exhaustively};

#[derive(Default)]
#[repr(align(16))]
struct Processor(Plain);

/// Not dropped until it is known to be the only one, since a mutant can make two.
type Owned = Option<ManuallyDrop<Box<Processor>>>;

/// Runs `worker` against `visits` visits of sysmon, and checks that one of them ends up as the owner.
fn race(visits: usize, worker: fn(&Lease<Processor>, Box<Processor>) -> Option<Box<Processor>>) {
    exhaustively(move || {
        let lease = Arc::new(Lease::<Processor>::new());
        let processor = Box::default();
        let its_lease = lease.clone();
        let sysmon = thread::spawn(move || -> Owned {
            let taken = (0..visits).find_map(|_| match its_lease.visit(true, true) {
                Visit::Took(processor) => Some(ManuallyDrop::new(processor)),
                _ => None,
            })?;
            taken.0.touch();
            Some(taken)
        });
        let kept: Owned = worker(&lease, processor).map(ManuallyDrop::new);
        let taken = sysmon.join().unwrap();
        assert!(kept.is_some() != taken.is_some(), "the processor must have one owner");
        assert!(!lease.is_hog(), "a task that has paused is no hog");
        drop(kept.or(taken).map(ManuallyDrop::into_inner));
    });
}

fn begin(lease: &Lease<Processor>, processor: Box<Processor>) {
    processor.0.touch();
    lease.begin(processor);
}

pub fn a_hog_keeps_its_processor_or_sysmon_takes_it() {
    race(3, |lease, processor| {
        begin(lease, processor);
        lease.end()
    });
}

pub fn a_blocking_call_keeps_its_processor_or_sysmon_takes_it() {
    race(2, |lease, processor| {
        begin(lease, processor);
        lease.enter_call();
        lease.leave_call();
        // Two visits are too few to take it from a hog, so from here on its fate is settled.
        let is_gone = lease.with_processor(|processor| processor.is_none());
        assert!(lease.must_yield() || !is_gone, "a task with no processor must yield");
        let kept = lease.end();
        assert!(kept.is_none() == is_gone, "it was taken after the call");
        kept
    });
}

pub fn sysmon_never_takes_a_processor_that_is_in_use() {
    race(3, |lease, processor| {
        begin(lease, processor);
        lease.with_processor(|processor| processor.map(|processor| processor.0.touch()));
        lease.end()
    });
}

/// The same pointer is back in the word, and a visit may have begun under the first lease.
pub fn a_visit_that_spans_two_leases_is_harmless() {
    race(3, |lease, processor| {
        begin(lease, processor);
        begin(lease, lease.end()?);
        lease.end()
    });
}
