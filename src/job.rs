//! What every way of spawning has in common: a closure, and a place for its result.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::{io, mem, thread};

use crate::scheduler::life;
use crate::scheduler::park::{park_until, safe_point, waker};
use crate::scheduler::ready::wake_in_turn;
use crate::scheduler::shutdown::{SHUT_DOWN, unwind_if_stopping};
use crate::state::clock::NEVER;
use crate::state::shared::Shared;
use crate::state::status::Wait;
use crate::state::task::{Body, Task};
use crate::state::waker::Waker;

struct Job<F, E, T> {
    /// The closure and its epilogue, until the task takes them.
    work: Mutex<Option<(F, E)>>,
    packet: Mutex<Packet<T>>,
}

enum Packet<T> {
    /// With whoever is waiting for it.
    Pending(Option<Waker>),
    Ready(thread::Result<T>),
    /// The handle has had the result, or has been dropped.
    Unwanted,
}

/// A job, as its handle sees it: without the closures' types.
trait Joinable<T>: Body {
    fn packet(&self) -> &Mutex<Packet<T>>;
}

pub struct Handle<'a, T> {
    task: Arc<Task<dyn Joinable<T> + 'a>>,
    is_joined: bool,
}

/// Starts a task that runs `work`. Once the result has been handed over or dropped, the task tells
/// `epilogue` whether `work` unwound.
///
/// # Safety
///
/// Whatever the closures and the result borrow must live until `epilogue` is called, and until the
/// handle is dropped or forgotten.
#[track_caller]
pub unsafe fn start<'a, F, E, T>(
    shared: Arc<Shared>,
    work: F,
    epilogue: E,
) -> io::Result<Handle<'a, T>>
where
    F: FnOnce() -> T + Send + 'a,
    E: FnOnce(bool) + Send + 'a,
    T: Send + 'a,
{
    let job =
        Job { work: Mutex::new(Some((work, epilogue))), packet: Mutex::new(Packet::Pending(None)) };
    // SAFETY: `run` takes the closures out, and either it or the handle takes the result out. So
    // the job is empty by the time that the caller's promise runs out.
    Ok(Handle { task: unsafe { life::start(shared, job) }?, is_joined: false })
}

impl<F, E, T> Job<F, E, T> {
    /// Hands the result over, or gives it back if it is not wanted.
    fn deliver(&self, result: thread::Result<T>) -> Option<thread::Result<T>> {
        let mut packet = self.packet.lock().unwrap();
        let Packet::Pending(joiner) = &mut *packet else { return Some(result) };
        let joiner = joiner.take();
        *packet = Packet::Ready(result);
        drop(packet);
        joiner.into_iter().for_each(wake_in_turn);
        None
    }
}

impl<F: FnOnce() -> T + Send, E: FnOnce(bool) + Send, T: Send> Body for Job<F, E, T> {
    fn run(&self) {
        let (work, epilogue) = self.work.lock().unwrap().take().expect("a task runs once");
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            // A task that has not started by shutdown only drops its closure.
            unwind_if_stopping();
            work()
        }));
        let has_unwound = result.is_err();
        if let Some(unwanted) = self.deliver(result) {
            // A destructor can unwind too, and there is no frame below this one.
            let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(unwanted)));
        }
        epilogue(has_unwound);
    }

    fn abandon(&self) {
        self.deliver(Err(Box::new(SHUT_DOWN)));
    }
}

impl<F: FnOnce() -> T + Send, E: FnOnce(bool) + Send, T: Send> Joinable<T> for Job<F, E, T> {
    fn packet(&self) -> &Mutex<Packet<T>> {
        &self.packet
    }
}

impl<T> Handle<'_, T> {
    pub fn id(&self) -> u64 {
        self.task.id
    }

    pub fn is_finished(&self) -> bool {
        matches!(*self.task.body.packet().lock().unwrap(), Packet::Ready(_))
    }

    pub fn join(mut self) -> thread::Result<T> {
        loop {
            safe_point();
            let mut packet = self.task.body.packet().lock().unwrap();
            if let Packet::Ready(result) = mem::replace(&mut *packet, Packet::Unwanted) {
                self.is_joined = true;
                return result;
            }
            *packet = Packet::Pending(Some(waker()));
            drop(packet);
            park_until(NEVER, Wait::Join);
        }
    }
}

impl<T> Drop for Handle<'_, T> {
    fn drop(&mut self) {
        if !self.is_joined {
            // In two steps, so that the result's destructor does not run under the lock.
            let packet =
                mem::replace(&mut *self.task.body.packet().lock().unwrap(), Packet::Unwanted);
            drop(packet);
        }
    }
}
