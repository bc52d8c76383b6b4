//! The checks for exercise 16f.1. With one processor and three threads, there is one permit.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use ch16f_thread_limits::sync::{Sender, channel};
use ch16f_thread_limits::{Runtime, blocking, scope, spawn};
use exercise_kit::{Result, ensure, watched};

/// Five tasks each make a slow call. They must go in one at a time.
#[test]
fn no_more_calls_are_inside_than_there_are_permits() -> Result<()> {
    as_a_task(|| {
        let (inside, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let call = || {
            most.fetch_max(inside.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(Duration::from_millis(100));
            inside.fetch_sub(1, SeqCst);
        };
        scope(|scope| (0..5).for_each(|_| drop(scope.spawn(|| blocking(call)))));
        let most = most.into_inner();
        ensure!(most == 1, "{most} calls were inside at once");
        Ok(())
    })
}

/// The first call panics. The second needs its permit.
#[test]
fn a_call_that_panics_gives_its_permit_back() -> Result<()> {
    as_a_task(|| {
        ensure!(
            catch_unwind(|| blocking(|| resume_unwind(Box::new(())))).is_err(),
            "the panic vanished"
        );
        ensure!(blocking(|| 7) == 7, "the result was lost");
        Ok(())
    })
}

/// The outer call has the only permit, so the inner one would wait for ever.
#[test]
fn a_call_inside_a_call_needs_no_permit() -> Result<()> {
    as_a_task(|| {
        ensure!(blocking(|| blocking(|| 7)) == 7, "the result was lost");
        Ok(())
    })
}

/// The holder of the only permit is waiting for a destructor, which calls `blocking` during a panic.
#[test]
fn a_task_that_is_unwinding_needs_no_permit() -> Result<()> {
    struct Farewell(Sender<()>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            let _ = blocking(|| self.0.send(()));
        }
    }
    as_a_task(|| {
        let ((inside, is_inside), (farewell, farewells)) = (channel(1), channel(1));
        let holder =
            spawn(move || blocking(|| inside.send(()).is_ok() && farewells.recv().is_ok()));
        is_inside.recv()?;
        let _ = catch_unwind(AssertUnwindSafe(|| {
            let _guard = Farewell(farewell);
            resume_unwind(Box::new(()));
        }));
        ensure!(holder.join().is_ok_and(|heard| heard), "the farewell never came");
        Ok(())
    })
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { Runtime::new().procs(1).max_threads(3).run(check) }?)
}
