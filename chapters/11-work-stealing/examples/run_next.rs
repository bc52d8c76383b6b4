//! The task that was spawned last runs first, because it is in the `next` slot. Go does the same.

use std::io;

use ch11_work_stealing::{run, spawn, yield_now};

fn main() -> io::Result<()> {
    let first = || {
        for number in 1..=5 {
            spawn(move || println!("task {number}"));
        }
        yield_now();
    };
    // SAFETY: these tasks hold nothing when they park.
    unsafe { run(1, first) }
}
