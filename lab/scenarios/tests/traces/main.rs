//! Traces, dumps, and chapter 16's way to both.

mod chapter;
mod dumps;
mod invariants;
mod recording;
mod scenarios;

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, io, process, thread};

use netpoller::Runtime;
use serde_json::Value;

fn run<T: Send>(runtime: Runtime, first: impl FnOnce() -> T + Send) -> io::Result<T> {
    let (_alive, watched) = mpsc::channel::<()>();
    thread::spawn(move || {
        if watched.recv_timeout(Duration::from_secs(120)) == Err(RecvTimeoutError::Timeout) {
            eprintln!("a runtime has hung");
            process::abort();
        }
    });
    // SAFETY: no task in these tests uses a thread-local, or holds anything thread-bound.
    unsafe { runtime.run(first) }
}

fn load(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The scheduler's own events, as their names and fields.
fn events(trace: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all = trace["traceEvents"].as_array().unwrap().iter();
    all.filter(|entry| entry["cat"] == "event")
        .map(|entry| (entry["name"].as_str().unwrap(), &entry["args"]))
}
