//! A way to end a wait, whoever is waiting and for whatever reason.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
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
    /// The id of the task that it is clearing up for, or 0. Relaxed, since a change is followed by
    /// waking it.
    spared_for: AtomicU64,
}

impl Waker {
    /// Never inlined, since `thread::current` reads a thread-local.
    #[inline(never)]
    pub fn for_this_thread() -> Arc<Waker> {
        Arc::new(Waker { thread: Some(thread::current()), ..Waker::default() })
    }

    /// Shutdown stops a task last if it is clearing up for another.
    pub fn spared_for(&self) -> Option<u64> {
        Some(self.spared_for.load(Relaxed)).filter(|&id| id != 0)
    }

    pub fn spare_for(&self, task: Option<u64>) {
        self.spared_for.store(task.unwrap_or(0), Relaxed);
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
