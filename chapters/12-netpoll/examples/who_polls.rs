//! With one processor, the thread that sleeps in the poller is the thread that runs the task.
//!
//! So a task's sleep costs one thread's sleep. In chapter 11 the poll thread and the worker each
//! sleep, and wake each other. Change `ch12_netpoll` below to `ch11_work_stealing` to count that.

use std::io;
use std::time::Duration;

use ch12_netpoll::{run, sleep};
use nix::sys::resource::{UsageWho, getrusage};

const WAKE_UPS: u32 = 100;

fn times_a_thread_slept() -> io::Result<i64> {
    Ok(getrusage(UsageWho::RUSAGE_SELF)?.voluntary_context_switches())
}

fn main() -> io::Result<()> {
    let first = || {
        let before = times_a_thread_slept()?;
        for _ in 0..WAKE_UPS {
            sleep(Duration::from_millis(1));
        }
        let sleeps = times_a_thread_slept()? - before;
        println!("a task slept {WAKE_UPS} times, and threads slept {sleeps} times");
        Ok(())
    };
    // SAFETY: the task holds only numbers when it parks.
    unsafe { run(1, first) }?
}
