//! A lock for many readers or one writer.
//!
//! A writer holds the gate from start to finish, and shuts out new readers before it waits for the
//! old. Those queue at the same gate, so neither kind can starve the other.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use crate::scheduler::park::{park_until, wake, waker};
use crate::scheduler::preempt::{safe_point, safe_point_holding};
use crate::scheduler::semaphore::{Permit, Semaphore};
use crate::scheduler::shutdown::unwind::stop_in_place_if_asked;
use crate::task::status::WaitReason;
use crate::task::waker::Waker;

/// As [`std::sync::RwLock`], but it parks the task, and has no poisoning. As in Go, a task that takes
/// the read lock twice will deadlock if a writer comes between.
pub struct RwLock<T: ?Sized> {
    gate: Semaphore,
    state: Mutex<State>,
    value: UnsafeCell<T>,
}

struct State {
    readers: usize,
    has_writer: bool,
    /// The writer, while it waits for the last reader.
    writer: Option<Arc<Waker>>,
}

// SAFETY: the value is either shared among readers or with one writer, on any threads.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

/// Shared access to what a [`RwLock`] holds.
#[must_use = "the lock is released as soon as this is dropped"]
pub struct RwLockReadGuard<'a, T: ?Sized>(&'a RwLock<T>);

/// Sole access to what a [`RwLock`] holds.
#[must_use = "the lock is released as soon as this is dropped"]
pub struct RwLockWriteGuard<'a, T: ?Sized> {
    lock: &'a RwLock<T>,
    _gate: Permit<'a>,
}

impl<T> RwLock<T> {
    /// Makes one that is unlocked.
    pub const fn new(value: T) -> RwLock<T> {
        let state = Mutex::new(State { readers: 0, has_writer: false, writer: None });
        RwLock { gate: Semaphore::new(1), state, value: UnsafeCell::new(value) }
    }

    /// Takes the value out.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits until no writer has the lock or is next in line for it.
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        safe_point();
        if let Some(guard) = self.try_read() {
            // The last writer may have let go only because shutdown unwound it.
            return safe_point_holding(guard);
        }
        let _gate = self.gate.acquire(WaitReason::Mutex);
        self.state.lock().unwrap().readers += 1;
        RwLockReadGuard(self)
    }

    /// Reads only if that needs no waiting.
    pub fn try_read(&self) -> Option<RwLockReadGuard<'_, T>> {
        stop_in_place_if_asked();
        let mut state = self.state.lock().unwrap();
        if state.has_writer {
            return None;
        }
        state.readers += 1;
        Some(RwLockReadGuard(self))
    }

    /// Waits until nobody else has the lock.
    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        let gate = self.gate.acquire(WaitReason::Mutex);
        let mut guard = RwLockWriteGuard { lock: self, _gate: gate };
        loop {
            let mut state = self.state.lock().unwrap();
            state.has_writer = true;
            if state.readers == 0 {
                drop(state);
                return safe_point_holding(guard);
            }
            state.writer = Some(waker());
            drop(state);
            park_until(None, WaitReason::Mutex);
            guard = safe_point_holding(guard);
        }
    }

    /// Writes only if that needs no waiting.
    pub fn try_write(&self) -> Option<RwLockWriteGuard<'_, T>> {
        stop_in_place_if_asked();
        let gate = self.gate.try_acquire()?;
        let mut state = self.state.lock().unwrap();
        state.has_writer = state.readers == 0;
        if state.has_writer { Some(RwLockWriteGuard { lock: self, _gate: gate }) } else { None }
    }

    /// Reaches the value without locking, since `&mut` proves that nobody else can.
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T: ?Sized> Drop for RwLockReadGuard<'_, T> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock().unwrap();
        state.readers -= 1;
        let writer = if state.readers == 0 { state.writer.take() } else { None };
        drop(state);
        if let Some(writer) = writer {
            wake(writer);
        }
    }
}

impl<T: ?Sized> Drop for RwLockWriteGuard<'_, T> {
    fn drop(&mut self) {
        self.lock.state.lock().unwrap().has_writer = false;
    }
}

impl<T: ?Sized> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we are counted as a reader, so no writer has been given its guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T: ?Sized> Deref for RwLockWriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we hold the gate, the old readers have left, and no new one can enter.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`, and we are borrowed for as long as the result is.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T: Default> Default for RwLock<T> {
    fn default() -> RwLock<T> {
        RwLock::new(T::default())
    }
}
