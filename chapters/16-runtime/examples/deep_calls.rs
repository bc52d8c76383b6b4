//! Fills a task's stack with frames of 1 KiB or so. The default of 50 fits.
//!
//! To reach the guard, run `cargo run -p ch16-runtime --example deep_calls -- 1000`.

use std::hint::black_box;

use netpoller::Runtime;

fn main() -> std::io::Result<()> {
    let depth = std::env::args().nth(1).map_or(Ok(50), |text| text.trim().parse());
    let depth = depth.unwrap_or_else(|error| {
        support::fail(format_args!("the argument is a number of calls: {error}"))
    });
    // SAFETY: the task uses no thread-local, and never waits.
    unsafe { Runtime::new().run(|| descend(depth)) }?;
    println!("{depth} calls fitted on the stack");
    Ok(())
}

fn descend(depth: usize) {
    let frame = [0u8; 1024];
    if depth > 0 {
        descend(depth - 1);
    }
    // Used after the call, or the optimiser would turn the recursion into a loop.
    black_box(&frame);
}
