//! A function that can stop halfway, because it has a stack of its own.

pub mod stack;

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub use aarch64::{first_frame, switch};

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::{first_frame, switch};

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, ptr};

use stack::Stack;

thread_local! {
    /// The coroutine that this thread is inside, or null.
    static RUNNING: Cell<*mut Coroutine> = const { Cell::new(ptr::null_mut()) };
}

/// A closure, the stack that it runs on, and where it stopped.
pub struct Coroutine {
    stack: ManuallyDrop<Stack>,
    /// The closure, until the first `resume` moves it onto the stack.
    body: Option<Box<dyn FnOnce()>>,
    /// Our stack pointer while we are suspended.
    stopped_at: *mut usize,
    /// The stack pointer of whoever resumed us, while we run.
    resumer: *mut usize,
    status: Status,
}

/// Why [`Coroutine::resume`] returned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// The coroutine called [`suspend`], and can be resumed.
    Suspended,
    /// Its closure returned or panicked.
    Finished,
}

impl Coroutine {
    /// Makes a coroutine that will call `body` when it is first resumed.
    pub fn new(body: impl FnOnce() + 'static) -> io::Result<Coroutine> {
        let mut stack = Stack::new()?;
        Ok(Coroutine {
            stopped_at: stack.preload(&first_frame(entry)),
            stack: ManuallyDrop::new(stack),
            body: Some(Box::new(body)),
            resumer: ptr::null_mut(),
            status: Status::Suspended,
        })
    }

    /// Runs the coroutine until it suspends or finishes.
    pub fn resume(&mut self) -> Status {
        assert_eq!(self.status, Status::Suspended, "a finished coroutine cannot be resumed");
        let this = ptr::from_mut(self);
        let outer = replace_running(this);
        // SAFETY: `stopped_at` is the first frame or was saved by the last `suspend`, and `&mut`
        // means that nobody else is on that stack.
        unsafe { switch(&raw mut (*this).resumer, (*this).stopped_at) };
        replace_running(outer);
        self.status
    }
}

impl Drop for Coroutine {
    fn drop(&mut self) {
        // A stack that stopped halfway holds values that were never dropped, and a scoped thread
        // may still be borrowing one. Leaking it is the only safe thing to do.
        if self.body.is_some() || self.status == Status::Finished {
            // SAFETY: no frame lives on the stack, and the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.stack) };
        }
    }
}

/// Stops the running coroutine, and makes the `resume` that is running it return.
pub fn suspend() {
    let this = running();
    // SAFETY: `resume` is waiting for us at `resumer`, and holds the coroutine still meanwhile.
    unsafe { switch(&raw mut (*this).stopped_at, (*this).resumer) };
}

/// The bottom frame of every coroutine. Nobody called it, so it has nowhere to return to.
extern "C" fn entry() -> ! {
    // SAFETY: `running` points at the coroutine that the waiting `resume` has borrowed.
    let body = unsafe { (*running()).body.take() }.expect("a coroutine starts once");
    // A panic has nowhere to unwind to either. Its message has been printed by now.
    drop(catch_unwind(AssertUnwindSafe(body)));
    // SAFETY: as above. We ask again because the struct may have moved while we were suspended.
    unsafe { (*running()).status = Status::Finished };
    suspend();
    unreachable!("`resume` refuses a finished coroutine")
}

// These two are never inlined, so that no caller keeps the thread-local's address across a
// switch. That will matter when coroutines move between threads, in chapter 10.

#[inline(never)]
fn running() -> *mut Coroutine {
    let running = RUNNING.get();
    assert!(!running.is_null(), "only a coroutine can suspend, and this is a plain thread");
    running
}

#[inline(never)]
fn replace_running(coroutine: *mut Coroutine) -> *mut Coroutine {
    RUNNING.replace(coroutine)
}
