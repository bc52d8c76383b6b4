//! One processor, and a task that loops until another task tells it to stop.
//!
//! In chapter 13 the other task never gets to run. Here it does, in one of two ways. A loop with a
//! safe point gives up its thread. A bare loop keeps its thread, and the processor moves to another.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Instant;

use ch14_preemption::{run, safe_point, spawn};

fn main() -> io::Result<()> {
    for (name, each_round) in [("with a safe point", safe_point as fn()), ("bare", || {})] {
        // SAFETY: these tasks hold only a flag and a thread's number when they park.
        unsafe { run(1, move || hog(name, each_round)) }?;
    }
    Ok(())
}

fn hog(name: &'static str, each_round: fn()) {
    let (start, hogs_thread) = (Instant::now(), thread_id());
    // Relaxed has no partner: the flag guards no other memory.
    let stop = Arc::new(AtomicBool::new(false));
    let others_stop = stop.clone();
    spawn(move || {
        let place = if thread_id() == hogs_thread { "the same thread" } else { "another thread" };
        println!("a loop, {name}: the other task ran after {:.0?}, on {place}", start.elapsed());
        others_stop.store(true, Relaxed);
    });
    while !stop.load(Relaxed) {
        each_round();
    }
}

#[inline(never)]
fn thread_id() -> ThreadId {
    thread::current().id()
}
