//! The threads that a task has run on, none of which may end before it does.
//!
//! The compiler may find a thread-local's address once, and use it after the task has moved. A
//! program cannot always prevent that: `HashMap::new` is enough. So the address must stay good.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::{self, Thread};

/// A thread, and how many of the tasks that it has run may run again.
pub struct Host {
    thread: Thread,
    guests: AtomicUsize,
}

/// A task's list of its hosts.
#[derive(Default)]
pub struct Visits {
    all: RefCell<Vec<Visit>>,
    /// The address of the host that it ran on last, which is usually the next one too.
    latest: Cell<usize>,
}

struct Visit(Arc<Host>);

impl Host {
    pub fn for_this_thread() -> Arc<Host> {
        Arc::new(Host { thread: thread::current(), guests: AtomicUsize::new(0) })
    }

    /// The thread is unparked when this becomes false.
    pub fn has_guests(&self) -> bool {
        // Acquire pairs with the Release where a `Visit` is dropped: the task's writes are over.
        self.guests.load(Acquire) > 0
    }
}

impl Visits {
    /// Called by the host, before it runs the task.
    pub fn note(&self, host: &Arc<Host>) {
        if !self.was_last_on(host) {
            self.add(host);
        }
    }

    pub fn was_last_on(&self, host: &Arc<Host>) -> bool {
        self.latest.get() == Arc::as_ptr(host).addr()
    }

    /// Called once the task will never run again.
    pub fn end(&self) {
        self.latest.set(0);
        self.all.borrow_mut().clear();
    }

    fn add(&self, host: &Arc<Host>) {
        self.latest.set(Arc::as_ptr(host).addr());
        let mut all = self.all.borrow_mut();
        if !all.iter().any(|visit| Arc::ptr_eq(&visit.0, host)) {
            // Relaxed, since the only thread that reads the count is this one.
            host.guests.fetch_add(1, Relaxed);
            all.push(Visit(host.clone()));
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        // Release pairs with `has_guests`.
        if self.0.guests.fetch_sub(1, Release) == 1 {
            self.0.thread.unpark();
        }
    }
}
