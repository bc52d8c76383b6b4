//! `Runtime::trace`.

use std::io::{ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{fs, panic, thread};

use netpoller::net::UnixStream;
use netpoller::sync::{Mutex, channel};
use netpoller::{Runtime, blocking, scope, sleep, spawn, yield_now};
use serde_json::Value;

use crate::{count, events, invariants, load, run};

/// A little of everything, with more tasks than a ring holds.
fn bustle() {
    let (total, hog_may_stop) = (Mutex::new(0), AtomicBool::new(false));
    let (sender, receiver) = channel(0);
    let outsider = thread::spawn(move || (0..300).try_for_each(|number| sender.send(number)));
    spawn(|| sleep(Duration::from_secs(3600)));
    scope(|scope| {
        scope.spawn(|| {
            scope.spawn(|| hog_may_stop.store(true, SeqCst));
            while !hog_may_stop.load(SeqCst) {
                std::hint::spin_loop()
            }
        });
        for _ in 0..300 {
            scope.spawn(|| {
                let number = receiver.recv().unwrap();
                sleep(Duration::from_micros(number));
                let mut total = total.lock();
                yield_now();
                *total += number;
            });
        }
        for _ in 0..8 {
            let (mut one, mut other) = UnixStream::pair().unwrap();
            scope.spawn(move || (0..20).for_each(|_| one.read_exact(&mut [0]).unwrap()));
            scope.spawn(move || {
                for _ in 0..20 {
                    blocking(|| thread::sleep(Duration::from_micros(200)));
                    other.write_all(b"x").unwrap();
                }
            });
        }
    });
    blocking(|| outsider.join()).unwrap().unwrap();
    assert_eq!(total.into_inner(), 299 * 300 / 2);
}

/// The trace of one run, which must keep the invariants.
fn checked_trace(runtime: Runtime, first: fn()) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    run(runtime.trace(file.path()), first).unwrap();
    let trace = load(file.path());
    invariants::check(&trace).unwrap();
    trace
}

#[test]
fn a_busy_runtime_keeps_the_invariants() {
    for procs in [1, 2, 4] {
        let trace = checked_trace(Runtime::new().procs(procs), bustle);
        assert_eq!((count(&trace, "spawn"), count(&trace, "end")), (320, 320));
        assert_eq!(trace["otherData"]["dropped"], 0);
        for name in ["park", "wake", "yield", "timer", "polled", "enter blocking"] {
            assert!(count(&trace, name) > 0, "there is no {name}");
        }
    }
}

#[test]
fn a_full_trace_keeps_the_start_and_counts_the_rest() {
    let lengths = [50, 1000].map(|capacity| {
        let runtime = Runtime::new().procs(1).without_sysmon().trace_capacity(capacity);
        let trace = checked_trace(runtime, || (0..100).for_each(|_| yield_now()));
        (events(&trace).count(), trace["otherData"]["dropped"].as_u64().unwrap())
    });
    // A yield is three events: it pauses, is queued, and runs.
    assert!(matches!(lengths, [(50, 250..), (300.., 0)]), "{lengths:?}");
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_any_task_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("missing/trace.json");
    let error = run(Runtime::new().trace(&path), || unreachable!("it ran")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
}

#[test]
fn a_bad_setting_leaves_the_old_trace_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "an old trace").unwrap();
    let error =
        run(Runtime::new().trace(file.path()).trace_capacity(usize::MAX), || ()).unwrap_err();
    assert!(error.to_string().contains("trace_capacity"), "{error}");
    assert_eq!(fs::read_to_string(&file).unwrap(), "an old trace");
}

#[test]
fn a_panic_still_leaves_a_trace() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let runtime = Runtime::new().trace(file.path());
    panic::catch_unwind(|| run(runtime, || panic::resume_unwind(Box::new(())))).unwrap_err();
    assert_eq!(count(&load(file.path()), "end"), 1);
}

#[test]
fn a_trace_keeps_the_format_wherever_it_is_cut() {
    for capacity in 1..=12 {
        let runtime = Runtime::new().procs(1).trace_capacity(capacity);
        checked_trace(runtime, || spawn(|| ()).join().unwrap());
    }
}

#[test]
fn an_old_trace_stays_until_the_new_one_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["trace.json", "link.json"].map(|name| folder.path().join(name));
    fs::write(&file, "an old trace").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    let meanwhile = run(Runtime::new().trace(&link), || fs::read_to_string(&file).unwrap());
    assert_eq!(meanwhile.unwrap(), "an old trace");
    invariants::check(&load(&file)).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "a draft was left behind");
}

#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    thread::scope(|scope| {
        let reader = scope.spawn(|| load(&pipe));
        run(Runtime::new().trace(&pipe), || ()).unwrap();
        assert_eq!(count(&reader.join().unwrap(), "end"), 1);
    });
    assert!(!pipe.is_file());
}
