//! What every way of spawning has in common: a closure, and a place for its result.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::{Arc, Mutex};
use std::{io, mem, thread};

use crate::scheduler::park::{park_until, wake_at_the_back, waker};
use crate::scheduler::preempt::{safe_point, safe_point_holding};
use crate::scheduler::shutdown::unwind::{self, SHUT_DOWN};
use crate::scheduler::{self, Scheduler};
use crate::task::status::WaitReason;
use crate::task::waker::Waker;
use crate::task::{Body, local};

struct Job<F, E, T> {
    /// The closure and its epilogue, until the task takes them.
    work: Cell<Option<(F, E)>>,
    outcome: Mutex<Outcome<T>>,
}

// SAFETY: only `run` touches `work`, and that is called once.
unsafe impl<F: Send, E: Send, T: Send> Sync for Job<F, E, T> {}
impl<F, E, T> panic::RefUnwindSafe for Job<F, E, T> {}

enum Outcome<T> {
    /// With whoever is waiting for it.
    Pending(Option<Arc<Waker>>),
    Ready(thread::Result<T>),
    /// The handle has had the result, or has been dropped.
    Unwanted,
}

/// A job, as its handle sees it: without the closures' types.
trait Joinable<T>: Send + Sync + panic::RefUnwindSafe {
    fn outcome(&self) -> &Mutex<Outcome<T>>;
}

pub struct Handle<'a, T> {
    job: Arc<dyn Joinable<T> + 'a>,
    pub id: u64,
    is_joined: bool,
}

/// Starts a task that runs `work`, on the calling task's scheduler if it is given none. Once the
/// result has been handed over or dropped, the task tells `epilogue` whether `work` unwound.
///
/// # Safety
///
/// Whatever the closures and the result borrow must live until `epilogue` is called, and until the
/// handle is dropped or forgotten.
#[inline]
#[track_caller]
pub unsafe fn start<'a, F, E, T>(
    on: Option<&Arc<Scheduler>>,
    work: F,
    epilogue: E,
) -> io::Result<Handle<'a, T>>
where
    F: FnOnce() -> T + Send + 'a,
    E: FnOnce(bool) + Send + 'a,
    T: Send + 'a,
{
    // SAFETY: our caller has promised.
    unsafe { start_job(on, work, epilogue, false) }
}

/// Starts a task for something that the runtime owes, which shutdown stops last. It never switches.
#[track_caller]
pub fn start_duty(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // SAFETY: nothing is borrowed.
    unsafe { start_job(None, work, |_| {}, true) }.map(drop)
}

/// # Safety
///
/// As for [`start`].
#[inline]
#[track_caller]
unsafe fn start_job<'a, T: Send + 'a>(
    on: Option<&Arc<Scheduler>>,
    work: impl FnOnce() -> T + Send + 'a,
    epilogue: impl FnOnce(bool) + Send + 'a,
    is_duty: bool,
) -> io::Result<Handle<'a, T>> {
    let (work, outcome) = (Cell::new(Some((work, epilogue))), Mutex::new(Outcome::Pending(None)));
    let job = Arc::new(Job { work, outcome });
    // SAFETY: this only erases the lifetime. `run` takes the closures out, and either it or the
    // handle takes the result out, so the job is empty by the time that the caller's promise runs
    // out.
    let body = unsafe { mem::transmute::<Arc<dyn Body + 'a>, Arc<dyn Body>>(job.clone()) };
    let spawned_at = Location::caller();
    let start =
        |scheduler: &Arc<Scheduler>| scheduler::start_task(scheduler, body, spawned_at, is_duty);
    let id = match on {
        Some(scheduler) => start(scheduler)?,
        None => scheduler::with_current("spawn", start)?,
    };
    Ok(Handle { job, id, is_joined: false })
}

impl<F, E, T> Job<F, E, T> {
    /// Hands the result over, or gives it back if it is not wanted.
    #[inline]
    fn deliver(&self, result: thread::Result<T>) -> Option<thread::Result<T>> {
        let mut outcome = self.outcome.lock().unwrap();
        let Outcome::Pending(joiner) = &mut *outcome else { return Some(result) };
        let joiner = joiner.take();
        *outcome = Outcome::Ready(result);
        drop(outcome);
        joiner.into_iter().for_each(wake_at_the_back);
        None
    }
}

impl<F: FnOnce() -> T + Send, E: FnOnce(bool) + Send, T: Send> Body for Job<F, E, T> {
    unsafe fn run(&self) {
        let (work, epilogue) = self.work.take().expect("a task runs once");
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            // A task that has not started by shutdown only drops its closure.
            unwind::stop_if_asked(());
            work()
        }));
        let has_unwound = result.is_err();
        local::drop_all();
        if let Some(unwanted) = self.deliver(result) {
            // A destructor can unwind too, and there is no frame below this one.
            let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(unwanted)));
            local::drop_all();
        }
        epilogue(has_unwound);
    }

    fn abandon(&self) {
        self.deliver(Err(Box::new(SHUT_DOWN)));
    }
}

impl<F: Send, E: Send, T: Send> Joinable<T> for Job<F, E, T> {
    fn outcome(&self) -> &Mutex<Outcome<T>> {
        &self.outcome
    }
}

impl<T> Handle<'_, T> {
    pub fn is_finished(&self) -> bool {
        matches!(*self.job.outcome().lock().unwrap(), Outcome::Ready(_))
    }

    #[inline]
    pub fn join(mut self) -> thread::Result<T> {
        loop {
            safe_point();
            let mut outcome = self.job.outcome().lock().unwrap();
            if let Outcome::Ready(result) = mem::replace(&mut *outcome, Outcome::Unwanted) {
                self.is_joined = true;
                drop(outcome);
                // It may have failed only because shutdown unwound it.
                return result.map_err(safe_point_holding);
            }
            *outcome = Outcome::Pending(Some(waker()));
            drop(outcome);
            park_until(None, WaitReason::Join);
        }
    }
}

impl<T> Drop for Handle<'_, T> {
    fn drop(&mut self) {
        if !self.is_joined {
            // In two steps, so that the result's destructor does not run under the lock.
            let outcome = mem::replace(&mut *self.job.outcome().lock().unwrap(), Outcome::Unwanted);
            drop(outcome);
        }
    }
}
