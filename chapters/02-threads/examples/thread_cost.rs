//! What a thread costs in time: to start one, and to hand control from one to another.
//!
//! Run it with `--release`. Chapter 7's `switch_cost` example measures the same two things for
//! coroutines.

use std::sync::mpsc;
use std::thread;
use std::time::Instant;

const ROUNDS: u32 = 2_000;

fn main() {
    let start = Instant::now();
    for _ in 0..ROUNDS {
        thread::spawn(|| {}).join().unwrap();
    }
    println!("start a thread and wait for it: {:?}", start.elapsed() / ROUNDS);

    // A channel without a buffer makes the two threads take turns.
    let (sender, receiver) = mpsc::sync_channel(0);
    let partner = thread::spawn(move || receiver.iter().count());
    let start = Instant::now();
    for _ in 0..ROUNDS {
        sender.send(()).unwrap();
    }
    println!("hand control to another thread: {:?}", start.elapsed() / ROUNDS);

    drop(sender);
    partner.join().unwrap();
}
