//! A segmentation fault from safe code, on chapter 9's runtime, whose tasks never change threads.
//!
//! `.ci/run contract` checks that it still happens, since the book says so.

#![forbid(unsafe_code)]
#![expect(clippy::disallowed_macros, clippy::disallowed_methods)]

use std::time::Duration;

use ch09_timers::{run, sleep, spawn, yield_now};

scoped_tls::scoped_thread_local!(static MILLIS: u64);

fn sleep_inside_set(millis: u64) {
    MILLIS.set(&millis, || {
        println!("the {millis} ms task is inside `set`");
        sleep(Duration::from_millis(millis));
    });
    println!("the {millis} ms task has left; is_set() is {}", MILLIS.is_set());
}

fn main() -> std::io::Result<()> {
    run(|| {
        spawn(|| sleep_inside_set(10));
        yield_now();
        sleep_inside_set(20);
        MILLIS.with(|millis| println!("it holds {millis}"));
    })
}
