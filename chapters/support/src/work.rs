//! The two kinds of work that no scheduler is told about.

use std::thread;
use std::time::Duration;

use nix::time::ClockId;

/// Stays in a system call for `time`, as a read from a slow disk would.
pub fn block(time: Duration) {
    thread::sleep(time);
}

/// Computes until this thread has used `time` of CPU. It counts CPU time, not time on the wall,
/// so two spins that share a core take twice as long, as real work does.
pub fn spin(time: Duration) {
    let end = cpu_time() + time;
    while cpu_time() < end {
        for round in 0..10_000 {
            std::hint::black_box(round);
        }
    }
}

fn cpu_time() -> Duration {
    let clock = ClockId::CLOCK_THREAD_CPUTIME_ID;
    clock.now().expect("every thread has a CPU clock").into()
}
