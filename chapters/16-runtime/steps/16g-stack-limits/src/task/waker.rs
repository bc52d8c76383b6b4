//! A way to end a wait, whoever is waiting and for whatever reason.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};

use super::Task;
use super::wait_slot::WaitSlot;

/// The part of a task that others may hold. A plain thread can have one too.
#[derive(Default)]
pub struct Waker {
    /// The one place where the task parks. Of all who hold the waker, the first to notify gets it.
    pub slot: WaitSlot<Box<Task>>,
    thread: Option<Thread>,
    /// How many tasks may be borrowing from this one's stack.
    pub scoped_children: AtomicUsize,
    /// Whether shutdown has had its one go at unwinding it. Relaxed, since others only count these.
    pub was_unwound: AtomicBool,
    /// Whether it is clearing up, and so is stopped last. Relaxed, since a change is followed by
    /// waking it.
    pub is_spared: AtomicBool,
}

impl Waker {
    /// Never inlined, since `thread::current` reads a thread-local.
    #[inline(never)]
    pub fn for_this_thread() -> Arc<Waker> {
        Arc::new(Waker { thread: Some(thread::current()), ..Waker::default() })
    }

    /// Wakes a thread outright. A task that was parked is returned, for the caller to queue.
    #[must_use]
    pub fn notify(&self) -> Option<Box<Task>> {
        if let Some(thread) = &self.thread {
            thread.unpark();
        }
        self.slot.notify()
    }
}
