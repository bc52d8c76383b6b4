//! The two ends of a channel.

use std::fmt;
use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::exchange::{Done, Exchange};
use crate::scheduler::park::{park_until, safe_point, waker};
use crate::scheduler::ready::wake;
use crate::state::clock::{self, NEVER, has_passed};
use crate::state::status::Wait;

/// Makes a channel that holds up to `capacity` values. With 0, each send waits for its receive.
/// Both ends can be cloned, and the results are those of [`std::sync::mpsc`].
///
/// ```
/// # let example = || {
/// let (sender, receiver) = netpoller::sync::channel(0);
/// netpoller::spawn(move || (1..=3).try_for_each(|number| sender.send(number)));
/// assert_eq!(receiver.iter().sum::<i32>(), 6);
/// # };
/// # unsafe { netpoller::Runtime::new().run(example) }.unwrap();
/// ```
pub fn channel<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let exchange = Arc::new(Mutex::new(Exchange::new(capacity)));
    (Sender(Arc::new(SendingEnd(exchange.clone()))), Receiver(Arc::new(ReceivingEnd(exchange))))
}

/// The sending end of a [`channel`]. The channel closes when the last clone is dropped.
pub struct Sender<T>(Arc<SendingEnd<T>>);

/// The receiving end of a [`channel`]. Each value goes to one of its clones.
pub struct Receiver<T>(Arc<ReceivingEnd<T>>);

/// What the clones of one end share, so it is dropped when the last of them is.
struct SendingEnd<T>(Arc<Mutex<Exchange<T>>>);
struct ReceivingEnd<T>(Arc<Mutex<Exchange<T>>>);

impl<T> Sender<T> {
    /// Waits for room, or for a receiver. Gives the value back if no receiver is left.
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        let mut value = Some(value);
        while value.is_some() {
            safe_point();
            let mut exchange = self.lock();
            if let Some(done) = exchange.try_send(&mut value) {
                return finish(exchange, done);
            }
            let key = exchange.senders.enqueue(waker(), None, value);
            drop(exchange);
            park_until(NEVER, Wait::Send);
            value = self.lock().senders.withdraw(key);
        }
        Ok(())
    }

    /// Sends only if that needs no waiting.
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        // A loop that polls with this must not keep the other side from running.
        safe_point();
        let mut value = Some(value);
        let mut exchange = self.lock();
        match exchange.try_send(&mut value) {
            Some(done) => Ok(finish(exchange, done)?),
            None => Err(TrySendError::Full(value.expect("a value that was not sent is left"))),
        }
    }

    /// This is a thread's lock, so it is never held across a park.
    pub(super) fn lock(&self) -> MutexGuard<'_, Exchange<T>> {
        self.0.0.lock().unwrap()
    }
}

impl<T> Receiver<T> {
    /// Waits for a value. Fails if there is none and no sender is left.
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_until(NEVER).map_err(|_| RecvError)
    }

    /// Like [`recv`](Self::recv), but gives up after `timeout`.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.recv_until(clock::after(timeout))
    }

    /// Receives only if that needs no waiting.
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        safe_point();
        let mut exchange = self.lock();
        let done = exchange.try_recv().ok_or(TryRecvError::Empty)?;
        Ok(finish(exchange, done)?)
    }

    /// Receives until no sender is left.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    /// Receives for as long as that needs no waiting.
    pub fn try_iter(&self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.try_recv().ok())
    }

    fn recv_until(&self, due: clock::Moment) -> Result<T, RecvTimeoutError> {
        loop {
            safe_point();
            let mut exchange = self.lock();
            if let Some(done) = exchange.try_recv() {
                return Ok(finish(exchange, done)?);
            }
            if has_passed(due) {
                return Err(RecvTimeoutError::Timeout);
            }
            let key = exchange.receivers.enqueue(waker(), None, None);
            drop(exchange);
            park_until(due, Wait::Receive);
            if let Some(value) = self.lock().receivers.withdraw(key) {
                return Ok(value);
            }
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Exchange<T>> {
        self.0.0.lock().unwrap()
    }
}

/// Unlocks first, so that whoever is woken does not run straight into the lock.
pub(super) fn finish<T, R>(exchange: MutexGuard<Exchange<T>>, (result, served): Done<R>) -> R {
    drop(exchange);
    if let Some(waker) = served {
        wake(waker);
    }
    result
}

impl<T> Drop for SendingEnd<T> {
    fn drop(&mut self) {
        let stranded = self.0.lock().unwrap().lose_senders();
        stranded.into_iter().for_each(wake);
    }
}

impl<T> Drop for ReceivingEnd<T> {
    fn drop(&mut self) {
        let (stranded, _unreceived) = self.0.lock().unwrap().lose_receivers();
        stranded.into_iter().for_each(wake);
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Sender<T> {
        Sender(self.0.clone())
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Receiver<T> {
        Receiver(self.0.clone())
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Sender").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Receiver").finish_non_exhaustive()
    }
}

/// What `for value in &receiver` uses.
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>);

/// What `for value in receiver` uses.
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>);

impl<T> Iterator for Iter<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv().ok()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.recv().ok()
    }
}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        Iter(self)
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}
