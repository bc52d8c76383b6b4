//! Traces, dumps, and chapter 16's way to both.

// Every `#[test]` here is this crate's, which fails a test that hangs.
#[macro_use]
extern crate watchdog;

mod chapter;
mod dumps;
mod format;
mod invariants;
mod recording;
mod scenarios;

use std::path::Path;
use std::{fs, io};

use netpoller::Runtime;
use serde_json::Value;

fn run<T: Send>(runtime: Runtime, first: impl FnOnce() -> T + Send) -> io::Result<T> {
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

fn count(trace: &Value, wanted: &str) -> usize {
    events(trace).filter(|(name, _)| *name == wanted).count()
}
