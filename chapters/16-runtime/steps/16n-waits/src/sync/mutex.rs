//! A lock that may be held across a park.

use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::scheduler::semaphore::{Permit, Semaphore};
use crate::scheduler::shutdown::unwind::stop_in_place_if_asked;
use crate::task::status::WaitReason;

/// A lock that parks the task and not the thread. Unlike std's, its guard may be held across any
/// call. There is no poisoning: a panic just unlocks it, as `defer mu.Unlock()` would in Go.
pub struct Mutex<T: ?Sized> {
    semaphore: Semaphore,
    value: UnsafeCell<T>,
}

// SAFETY: there is one permit, so the value is with one thread at a time.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

/// Access to what a [`Mutex`] holds. Dropping it unlocks.
#[must_use = "the mutex is unlocked as soon as this is dropped"]
pub struct MutexGuard<'a, T: ?Sized> {
    pub(super) mutex: &'a Mutex<T>,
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

    /// Takes the value out.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock. Newcomers may overtake a waiter, but only once after it is first woken.
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { _permit: self.semaphore.acquire(WaitReason::Mutex), mutex: self }
    }

    /// Locks only if that needs no waiting.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        stop_in_place_if_asked();
        Some(MutexGuard { _permit: self.semaphore.try_acquire()?, mutex: self })
    }

    /// Reaches the value without locking, since `&mut` proves that nobody else can.
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we hold the one permit.
        unsafe { &*self.mutex.value.get() }
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: we hold the one permit, and are borrowed for as long as the result is.
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Mutex<T> {
        Mutex::new(T::default())
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.try_lock() {
            Some(value) => formatter.debug_tuple("Mutex").field(&value).finish(),
            None => formatter.write_str("Mutex(<locked>)"),
        }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for MutexGuard<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        T::fmt(self, formatter)
    }
}
