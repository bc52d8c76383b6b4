//! The checks for exercise 16d.2. Their children borrow nothing, so that a wrong answer fails in good order.

use std::panic::{catch_unwind, resume_unwind};
use std::sync::mpsc;
use std::time::Duration;

use ch16d_join::{Runtime, scope, sleep};
use exercise_kit::{Result, ensure, watched};

/// The body spawns a slow child and panics. The panic must not leave `scope` before the child has ended.
#[test]
fn a_body_that_panics_still_waits() -> Result<()> {
    as_a_task(|| {
        let (ended, has_ended) = mpsc::channel();
        let outcome = catch_unwind(move || {
            scope(|scope| {
                scope.spawn(move || {
                    sleep(Duration::from_millis(500));
                    ended.send(())
                });
                resume_unwind(Box::new(()));
            })
        });
        ensure!(outcome.is_err(), "the body's panic vanished");
        ensure!(has_ended.try_recv().is_ok(), "`scope` was left with a child still running");
        Ok(())
    })
}

/// The body and a child both panic. The caller must get what the body threw.
#[test]
fn the_bodys_own_panic_reaches_the_caller() -> Result<()> {
    as_a_task(|| {
        let outcome = catch_unwind(|| {
            scope(|scope| {
                scope.spawn(|| resume_unwind(Box::new(())));
                resume_unwind(Box::new(7));
            })
        });
        ensure!(
            outcome.is_err_and(|payload| payload.is::<i32>()),
            "it got another payload, or none"
        );
        Ok(())
    })
}

/// Nobody joins the child, so the scope has to report its panic.
#[test]
fn a_childs_panic_is_not_lost() -> Result<()> {
    as_a_task(|| {
        let outcome =
            catch_unwind(|| scope(|scope| drop(scope.spawn(|| resume_unwind(Box::new(()))))));
        ensure!(outcome.is_err(), "`scope` returned as if all were well");
        Ok(())
    })
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { Runtime::new().procs(1).run(check) }?)
}
