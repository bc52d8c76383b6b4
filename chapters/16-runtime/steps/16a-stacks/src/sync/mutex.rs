//! A lock that may be held across a park.
//!
//! It is a channel with room for one value. To lock is to receive the value, and to unlock is to
//! send it back, straight to the task that has waited longest.

use std::ops::{Deref, DerefMut};

use super::channel::{Receiver, Sender, channel, finish};

/// A value that one task at a time can use.
pub struct Mutex<T> {
    put_back: Sender<Box<T>>,
    take: Receiver<Box<T>>,
}

/// The value, on loan until this is dropped.
pub struct MutexGuard<'a, T> {
    mutex: &'a Mutex<T>,
    value: Option<Box<T>>,
}

impl<T> Mutex<T> {
    /// Makes an unlocked mutex.
    pub fn new(value: T) -> Mutex<T> {
        let (put_back, take) = channel(1);
        put_back.0.lock().try_send(&mut Some(Box::new(value)));
        Mutex { put_back, take }
    }

    /// Waits for the value.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        let value = self.take.recv().expect("the mutex keeps its own sender");
        MutexGuard { mutex: self, value: Some(value) }
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Mutex<T> {
        Mutex::new(T::default())
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        // There is always room. `send` would also be a safe point, and nobody expects an unlock to
        // move them to another thread.
        let mut channel = self.mutex.put_back.0.lock();
        channel.try_send(&mut self.value).map(|done| finish(channel, done));
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("only `drop` takes the value")
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("only `drop` takes the value")
    }
}
