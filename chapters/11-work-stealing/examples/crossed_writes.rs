//! Two threads each raise a flag and then look at the other's. Can both see nothing?
//!
//! No order of the four steps allows it. Real cores do it all the same, unless they are told not
//! to. It takes two of them running at once, so a busy machine may show few cases or none.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicUsize, fence};
use std::thread;
use std::time::{Duration, Instant};

const ROUNDS: usize = 100_000;

/// On a busy machine, the threads spend most of their time waiting for each other.
const PATIENCE: Duration = Duration::from_secs(3);

/// Raises our flag, by writing the round's number in it, and says whether we saw theirs raised.
fn write_then_read(ours: &AtomicUsize, theirs: &AtomicUsize, round: usize, fenced: bool) -> bool {
    ours.store(round, Release);
    if fenced {
        fence(SeqCst);
    }
    theirs.load(Acquire) >= round
}

fn main() {
    for (name, fenced) in [("Release and Acquire", false), ("a SeqCst fence too", true)] {
        let flags = [AtomicUsize::new(0), AtomicUsize::new(0)];
        let (arrivals, deadline) = (Box::new(AtomicUsize::new(0)), Instant::now() + PATIENCE);
        let play = |us: usize| -> Vec<bool> {
            (1..=ROUNDS)
                .take_while(|round| meet(&arrivals, 2 * round, deadline))
                .map(|round| write_then_read(&flags[us], &flags[1 - us], round, fenced))
                .collect()
        };
        let (left, right) = thread::scope(|scope| {
            let other = scope.spawn(|| play(1));
            (play(0), other.join().unwrap())
        });
        let rounds = left.len().min(right.len());
        let missed = left.iter().zip(&right).filter(|(left, right)| !**left && !**right).count();
        println!("with {name}: both saw nothing in {missed} rounds of {rounds}");
    }
}

/// Waits until there have been `wanted` arrivals, so that both threads start a round together.
fn meet(arrivals: &AtomicUsize, wanted: usize, deadline: Instant) -> bool {
    // Relaxed has no partner: the count guards no other memory.
    arrivals.fetch_add(1, Relaxed);
    while Instant::now() < deadline {
        for _ in 0..1000 {
            if arrivals.load(Relaxed) >= wanted {
                return true;
            }
            spin_loop();
        }
    }
    false
}
