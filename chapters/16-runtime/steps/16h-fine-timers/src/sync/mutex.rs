//! A lock that may be held across a park.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};

use crate::scheduler::semaphore::{Permit, Semaphore};

/// A value that one task at a time can use.
pub struct Mutex<T: ?Sized> {
    semaphore: Semaphore,
    value: UnsafeCell<T>,
}

// SAFETY: there is one permit, so the value is with one thread at a time.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

/// Access to what a [`Mutex`] holds. Dropping it unlocks.
#[must_use = "the mutex is unlocked as soon as this is dropped"]
pub struct MutexGuard<'a, T: ?Sized> {
    value: &'a UnsafeCell<T>,
    _permit: Permit<'a>,
}

// SAFETY: the guard is as good as a `&mut T`, and any thread may give a permit back.
unsafe impl<T: ?Sized + Send> Send for MutexGuard<'_, T> {}
// SAFETY: a shared guard gives only `&T`.
unsafe impl<T: ?Sized + Sync> Sync for MutexGuard<'_, T> {}

impl<T> Mutex<T> {
    /// Makes one that is unlocked. It belongs to no runtime, so it may be a `static`.
    pub const fn new(value: T) -> Mutex<T> {
        Mutex { semaphore: Semaphore::new(1), value: UnsafeCell::new(value) }
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock. Newcomers may overtake a waiter, but only once after it is first woken.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { _permit: self.semaphore.acquire(), value: &self.value }
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we hold the one permit.
        unsafe { &*self.value.get() }
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: we hold the one permit, and are borrowed for as long as the result is.
        unsafe { &mut *self.value.get() }
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Mutex<T> {
        Mutex::new(T::default())
    }
}
