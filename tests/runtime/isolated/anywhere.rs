//! Every public call, in every place where a program may find itself as it ends. Nothing aborts or
//! hangs, and a result is whole or is an error.

mod scripts;

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::{io, panic, thread};

use netpoller::sync::Context;
use netpoller::{Runtime, blocking, sleep, spawn, task_local, yield_now};

use self::scripts::{SCRIPTS, Script};
use crate::child::alone;
use crate::may_switch::in_the_table;
use crate::support::*;

type Work = Box<dyn FnOnce() + Send>;

#[test]
fn the_scripts_make_every_call_in_the_table() {
    let mut left_out = in_the_table();
    let made = SCRIPTS.iter().flat_map(|script| script.calls.split_whitespace());
    made.for_each(|call| assert!(left_out.remove(call), "{call} is not in the table"));
    assert!(left_out.is_empty(), "no script makes {left_out:?}");
}

/// Runs a script, with a context that is live or has just been cancelled. Only that may fail it.
fn play(script: &Script, is_cancelled: bool) -> io::Result<()> {
    let context = Context::new();
    if is_cancelled {
        context.cancel();
    }
    match (script.play)(&context) {
        Err(error) if is_cancelled && error.to_string() == "cancelled" => Ok(()),
        outcome => outcome,
    }
}

/// Plays every script in an ordinary task. Shutdown waits only a second for a destructor, and code
/// that runs for the first time can spend that on being paged in, or translated by an emulator.
fn rehearse() {
    run(procs(2), || SCRIPTS.iter().for_each(|script| play(script, false).unwrap()));
}

/// Has `place` arrange for the work to be done, in a runtime of its own, once for each script. All
/// of it must have been done when `run` returns.
fn all_finish(runtime: Runtime, place: fn(Work)) {
    alone(|| {
        rehearse();
        for (script, is_cancelled) in SCRIPTS.iter().flat_map(|it| [(it, false), (it, true)]) {
            let outcome = Arc::new(Mutex::new(None));
            let its_outcome = outcome.clone();
            let work = move || *its_outcome.lock().unwrap() = Some(play(script, is_cancelled));
            run(runtime.clone(), || place(Box::new(work)));
            let outcome = outcome.lock().unwrap().take();
            assert!(matches!(outcome, Some(Ok(()))), "{}: {outcome:?}", script.calls);
        }
    });
}

fn on_drop(work: Work) -> impl Send {
    let mut work = Some(work);
    OnDrop(move || work.take().unwrap()())
}

/// Returns once a task has begun `body`.
fn start(body: impl FnOnce() + Send + 'static) {
    let started = Count::default();
    let its_started = started.clone();
    spawn(move || (its_started.add(), body()));
    sleep_until(|| started.get() == 1);
}

fn in_a_destructor(work: Work) {
    let guard = on_drop(work);
    start(move || drop((guard, sleep(HOUR))));
}

#[test]
fn in_a_destructor_at_shutdown() {
    all_finish(procs(2), in_a_destructor);
}

#[test]
fn in_a_destructor_that_gets_no_thread_of_its_own() {
    all_finish(procs(1).max_threads(2), in_a_destructor);
}

#[test]
fn inside_blocking_in_a_destructor() {
    all_finish(procs(2), |work| in_a_destructor(Box::new(|| blocking(work))));
}

#[test]
fn in_the_destructor_of_a_task_that_never_started() {
    all_finish(procs(2), |work| {
        let guard = on_drop(work);
        // It is run and dropped, or only dropped, as the race goes. A panic covers the first.
        spawn(move || panic::resume_unwind(Box::new(size_of_val(&guard))));
    });
}

#[test]
fn in_a_task_locals_destructor_at_shutdown() {
    task_local!(static GUARD: Cell<Option<Box<dyn Send>>> = Cell::new(None));
    all_finish(procs(2), |work| {
        start(|| _ = (GUARD.set(Some(Box::new(on_drop(work)))), sleep(HOUR)))
    });
}

fn panic_through(work: Work) {
    let _guard = on_drop(work);
    panic::resume_unwind(Box::new("quietly"));
}

#[test]
fn during_a_panic() {
    all_finish(procs(1), |work| _ = spawn(|| panic_through(work)).join());
}

#[test]
fn during_a_panic_that_shutdown_overtakes() {
    all_finish(procs(2), |work| start(|| panic_through(work)));
}

#[test]
fn after_catching_the_unwind() {
    all_finish(procs(2), |work| start(|| _ = (panic::catch_unwind(|| sleep(HOUR)), work())));
}

#[test]
fn in_a_task_that_a_destructor_starts_and_does_not_wait_for() {
    all_finish(procs(2), |work| in_a_destructor(Box::new(|| _ = spawn(work))));
}

#[test]
fn in_an_action_that_falls_due_at_shutdown() {
    all_finish(procs(2), |work| {
        let context = Context::new();
        context.on_cancel(work);
        in_a_destructor(Box::new(move || context.cancel()));
    });
}

#[test]
fn in_the_destructor_of_a_task_that_is_stopped_last() {
    alone(|| {
        rehearse();
        let finished = Count::default();
        let start_helpers = |finished: Count| {
            for script in SCRIPTS {
                let finished = finished.clone();
                in_a_destructor(Box::new(move || {
                    _ = (play(script, false).unwrap(), finished.add())
                }));
            }
        };
        let its_finished = finished.clone();
        run(procs(2), || in_a_destructor(Box::new(move || start_helpers(its_finished))));
        assert_eq!(finished.get(), SCRIPTS.len());
    });
}

/// All the scripts go round and round, and shutdown finds each wherever it is. With `delay`, they
/// begin only that long into it.
fn all_are_stopped(rounds: u64, delay: Option<u64>) {
    alone(|| {
        for round in 0..rounds {
            let [has_begun, started] = [(); 2].map(|()| Count::default());
            let tasks = run(procs(2), || {
                let tasks = Vec::from_iter(SCRIPTS.iter().map(|script| {
                    let (has_begun, started) = (has_begun.clone(), started.clone());
                    spawn(move || {
                        started.add();
                        if let Some(delay) = delay {
                            spin_until(|| has_begun.get() == 1);
                            thread::sleep(ms(delay));
                        }
                        (0..).try_for_each(|turn| play(script, turn % 2 == 1))
                    })
                }));
                sleep_until(|| started.get() == SCRIPTS.len());
                (0..round * 10).for_each(|_| yield_now());
                let has_begun = has_begun.clone();
                in_a_destructor(Box::new(move || _ = has_begun.add()));
                tasks
            });
            for task in tasks {
                assert_mentions(message(task.join()), "shut down");
            }
        }
        // Those that were leaked make their calls meanwhile.
        thread::sleep(ms(delay.unwrap_or(0)));
    });
}

#[test]
fn as_shutdown_begins() {
    all_are_stopped(20, None);
}

#[test]
fn once_shutdown_is_hurrying() {
    all_are_stopped(1, Some(200));
}

#[test]
fn once_shutdown_has_given_up() {
    all_are_stopped(1, Some(1500));
}
