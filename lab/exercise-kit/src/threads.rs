//! Watching the threads of a runtime in this process, so that a check can act at the right moment.

use std::sync::{Arc, Barrier, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use nix::time::ClockId;

use crate::observe::{WINDOW, eventually};
use crate::watched;

/// More wake-ups than any settling down could explain.
const RESTLESS: u64 = 500;

/// Like [`watched`], but one check at a time, since plain `cargo test` runs them all in one
/// process. Where one check looks at the whole process, every check in the file needs this.
pub fn alone<T: Send + 'static>(check: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    watched(check)
}

/// Waits until every thread but this one is asleep, and stays so. It fails if they keep waking.
/// Only Linux says what each thread is doing, so elsewhere this just gives them time.
///
/// Sysmon stays awake while a task runs, so in a runtime that has one, call this from a plain thread.
pub fn others_fall_asleep() -> Result<()> {
    if !cfg!(target_os = "linux") {
        thread::sleep(WINDOW);
        return Ok(());
    }
    let start = others()?;
    eventually("the runtime's threads fell asleep", || {
        let before = others()?;
        ensure!(
            before.sleeps < start.sleeps + RESTLESS,
            "a thread with nothing to do keeps waking"
        );
        thread::sleep(Duration::from_millis(20));
        Ok(before.awake == 0 && others()? == before)
    })
}

/// For a task on chapter 14's or 15's runtime, with one processor. Runs `check` after eight other
/// tasks have each blocked a thread and lost the processor. Sysmon may then take no more, so however
/// busy the machine is, one task runs at a time and gives way only by parking.
pub fn with_no_room_for_hogs<T>(
    spawn: fn(Box<dyn FnOnce() + Send>),
    yield_now: fn(),
    check: impl FnOnce() -> T,
) -> T {
    const HOGS: usize = 8;
    let (end, (sender, started)) = (Arc::new(Barrier::new(HOGS + 1)), mpsc::channel());
    for (end, sender) in vec![(end.clone(), sender); HOGS] {
        spawn(Box::new(move || {
            let _ = sender.send(());
            end.wait();
        }));
        while started.try_recv().is_err() {
            yield_now();
        }
    }
    // On a slow machine we may be a hog ourselves by now, and this ends that.
    yield_now();
    let outcome = check();
    end.wait();
    outcome
}

/// The CPU time that this process has used. A busy machine does not make it grow any faster.
pub fn cpu_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID.now().expect("every system has this clock").into()
}

#[derive(Default, PartialEq)]
struct Others {
    /// How many are running, or waiting for a core.
    awake: usize,
    /// How often they have gone to sleep so far.
    sleeps: u64,
}

fn others() -> Result<Others> {
    let us = fs::read_link("/proc/thread-self")?;
    let mut others = Others::default();
    for thread in fs::read_dir("/proc/self/task")? {
        let folder = thread?.path();
        // A thread may end while we look.
        let Ok(status) = fs::read_to_string(folder.join("status")) else { continue };
        let field = |name: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(name));
            value.map(str::trim).with_context(|| format!("a thread's status has no {name}"))
        };
        if folder.file_name() != us.file_name() {
            others.awake += usize::from(!field("State:")?.starts_with('S'));
            others.sleeps += field("voluntary_ctxt_switches:")?.parse::<u64>()?;
        }
    }
    Ok(others)
}
