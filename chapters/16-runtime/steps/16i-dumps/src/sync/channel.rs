//! A bounded queue between tasks: Go's `hchan`.
//!
//! A task that has to wait leaves a ticket. Whoever comes from the other side serves the ticket and
//! does the whole exchange for both, so the task wakes with its call already complete.

use std::collections::VecDeque;
use std::mem;
use std::sync::mpsc::{RecvError, SendError};
use std::sync::{Arc, Mutex, MutexGuard};

use super::tickets::{Claim, Tickets};
use crate::scheduler::park::{park_until, wake, waker};
use crate::scheduler::preempt::{safe_point, safe_point_holding};
use crate::task::status::WaitReason;
use crate::task::waker::Waker;

/// Makes a channel that holds up to `capacity` values. With 0, each send waits for its receive.
pub fn channel<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let shared = Arc::new(Mutex::new(Channel {
        buffer: VecDeque::new(),
        capacity,
        waiting_senders: Tickets::new(),
        waiting_receivers: Tickets::new(),
        has_senders: true,
        has_receivers: true,
    }));
    let end = |is_sending| Arc::new(End { shared: shared.clone(), is_sending });
    (Sender(end(true)), Receiver(end(false)))
}

/// The sending end. The channel closes when its last clone is dropped.
pub struct Sender<T>(pub(super) Arc<End<T>>);

/// The receiving end. Each value goes to one of its clones.
pub struct Receiver<T>(pub(super) Arc<End<T>>);

impl<T> Sender<T> {
    /// Waits for room, or for a receiver. Fails if none is left.
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        let mut value = Some(value);
        while value.is_some() {
            safe_point();
            let mut channel = self.0.lock();
            if let Some(done) = channel.try_send(&mut value) {
                // A failure is a safe point: the other end may have gone only because of shutdown.
                return finish(channel, done).map_err(safe_point_holding);
            }
            let key = channel.waiting_senders.enqueue(waker(), None, value);
            drop(channel);
            park_until(None, WaitReason::Send);
            value = self.0.lock().waiting_senders.withdraw(key);
        }
        Ok(())
    }
}

impl<T> Receiver<T> {
    /// Waits for a value. Fails if there is none and no sender is left.
    pub fn recv(&self) -> Result<T, RecvError> {
        loop {
            safe_point();
            let mut channel = self.0.lock();
            if let Some(done) = channel.try_recv() {
                return finish(channel, done).map_err(safe_point_holding);
            }
            let key = channel.waiting_receivers.enqueue(waker(), None, None);
            drop(channel);
            park_until(None, WaitReason::Receive);
            if let Some(value) = self.0.lock().waiting_receivers.withdraw(key) {
                return Ok(value);
            }
        }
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

/// What all the clones of one end share, so it is dropped when the last of them is.
pub(super) struct End<T> {
    shared: Arc<Mutex<Channel<T>>>,
    is_sending: bool,
}

impl<T> End<T> {
    /// This is a thread's lock, so it is never held across a park.
    pub fn lock(&self) -> MutexGuard<'_, Channel<T>> {
        self.shared.lock().unwrap()
    }
}

impl<T> Drop for End<T> {
    fn drop(&mut self) {
        // Nobody will now receive these, and one may hold a sender of this very channel.
        let _unreceived;
        let mut channel = self.lock();
        let stranded = if self.is_sending {
            channel.has_senders = false;
            channel.waiting_receivers.turn_all_away()
        } else {
            channel.has_receivers = false;
            _unreceived = mem::take(&mut channel.buffer);
            channel.waiting_senders.turn_all_away()
        };
        drop(channel);
        stranded.into_iter().for_each(wake);
    }
}

/// The result of a call that needed no waiting, and whoever it has served.
pub(super) type Done<R> = (R, Option<Arc<Waker>>);

/// Unlocks first, so that whoever is woken does not run straight into the lock.
pub(super) fn finish<T, R>(channel: MutexGuard<Channel<T>>, (result, served): Done<R>) -> R {
    drop(channel);
    served.into_iter().for_each(wake);
    result
}

pub(super) struct Channel<T> {
    buffer: VecDeque<T>,
    capacity: usize,
    pub waiting_senders: Tickets<T>,
    pub waiting_receivers: Tickets<T>,
    has_senders: bool,
    has_receivers: bool,
}

impl<T> Channel<T> {
    /// Sends what is in `value`, if that needs no waiting. Otherwise leaves it there.
    pub fn try_send(&mut self, value: &mut Option<T>) -> Option<Done<Result<(), SendError<T>>>> {
        if !self.has_receivers {
            return value.take().map(|value| (Err(SendError(value)), None));
        }
        let receiver = self.waiting_receivers.serve(|parcel| *parcel = value.take());
        if let Some(value) = value.take_if(|_| self.buffer.len() < self.capacity) {
            self.buffer.push_back(value);
        }
        value.is_none().then_some((Ok(()), receiver))
    }

    /// Receives, if that needs no waiting.
    pub fn try_recv(&mut self) -> Option<Done<Result<T, RecvError>>> {
        let mut first = self.buffer.pop_front();
        // A sender waits only when the buffer is full, so its value goes behind all of those.
        let sender = self.waiting_senders.serve(|parcel| match first {
            Some(_) => self.buffer.extend(parcel.take()),
            None => first = parcel.take(),
        });
        (first.is_some() || !self.has_senders).then(|| (first.ok_or(RecvError), sender))
    }

    /// Whether `try_send` is worth another go, for the `select!` with this claim.
    pub fn may_send(&self, ours: &Claim) -> bool {
        !self.has_receivers
            || self.buffer.len() < self.capacity
            || self.waiting_receivers.has_other_than(ours)
    }

    /// Whether `try_recv` is worth another go, for the `select!` with this claim.
    pub fn may_recv(&self, ours: &Claim) -> bool {
        !self.has_senders || !self.buffer.is_empty() || self.waiting_senders.has_other_than(ours)
    }
}
