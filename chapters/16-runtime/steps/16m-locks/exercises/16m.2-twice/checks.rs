//! The checks for exercise 16m.2.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ch16m_locks::sync::OnceLock;
use ch16m_locks::{Runtime, scope, sleep, spawn, stats};
use exercise_kit::{Result, ensure, watched};

/// Twenty tasks arrive while the first is parked in `make`.
#[test]
fn a_crowd_makes_one_value() -> Result<()> {
    run(|| {
        let (workers, calls) = (OnceLock::new(), AtomicUsize::new(0));
        let make = || {
            // Relaxed, since it is only a count, and is read after the scope has ended.
            if calls.fetch_add(1, Relaxed) == 0 {
                sleep(Duration::from_millis(500));
            }
            stats().unwrap().workers
        };
        scope(|scope| (0..21).for_each(|_| drop(scope.spawn(|| *workers.get_or_init(make)))));
        let (workers, calls) = (workers.into_inner().unwrap(), calls.into_inner());
        ensure!(calls == 1, "`make` was called {calls} times");
        ensure!(workers < 9, "the waiters took {workers} threads");
        Ok(())
    })
}

/// The first attempt to connect panics, and the next caller has a go.
#[test]
fn a_panic_leaves_it_empty() -> Result<()> {
    static VALUE: OnceLock<u32> = OnceLock::new();
    run(|| {
        let _ = spawn(|| *VALUE.get_or_init(|| std::panic::resume_unwind(Box::new(())))).join();
        ensure!(*VALUE.get_or_init(|| 7) == 7, "it holds a value that nobody made");
        Ok(())
    })
}

fn run(first: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(|| unsafe { Runtime::new().procs(1).run(first) }?)
}
