//! What a coroutine costs in time: to start one, and to hand control to it and back.
//!
//! Run it with `--release`, and compare chapter 2's `thread_cost`.

use std::io;
use std::time::Instant;

use ch07_coroutines::coroutine::{Coroutine, Status, suspend};

const STARTS: u32 = 2_000;
const VISITS: u32 = 1_000_000;

fn main() -> io::Result<()> {
    let start = Instant::now();
    for _ in 0..STARTS {
        Coroutine::new(|| {})?.resume();
    }
    println!("start a coroutine and finish it: {:?}", start.elapsed() / STARTS);

    let mut partner = Coroutine::new(|| (0..VISITS).for_each(|_| suspend()))?;
    let start = Instant::now();
    while partner.resume() == Status::Suspended {}
    println!("hand control over and get it back: {:?}", start.elapsed() / VISITS);
    Ok(())
}
