//! A bounded queue between tasks: Go's `hchan`.
//!
//! A task that has to wait leaves a ticket. Whoever comes from the other side serves the ticket and
//! does the whole exchange for both, so the task wakes with its call already complete.

pub mod source;

use std::collections::VecDeque;
use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{hint, mem};

use self::source::{Source, Watch};
use super::tickets::{Claim, Tickets};
use crate::clock::{self, has_passed};
use crate::scheduler::park::{park_until, wake, waker};
use crate::scheduler::preempt::{safe_point, safe_point_holding};
use crate::scheduler::shutdown::unwind::stop_in_place_if_asked;
use crate::task::status::WaitReason;
use crate::task::waker::Waker;

/// A thread that finds a channel locked pauses this many times before it tries again, and does that
/// this many times before it sleeps.
const PAUSES: usize = 60;
const BACK_OFFS: usize = 4;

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
    let end = |is_sending| Arc::new(End { shared: shared.clone(), is_sending, source: None });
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

    /// Sends only if that needs no waiting.
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        stop_in_place_if_asked();
        let (mut value, mut channel) = (Some(value), self.0.lock());
        match channel.try_send(&mut value) {
            Some(done) => Ok(finish(channel, done)?),
            None => Err(TrySendError::Full(value.expect("a value that was not sent is left"))),
        }
    }
}

impl<T> Receiver<T> {
    /// Waits for a value. Fails if there is none and no sender is left.
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_until(None, WaitReason::Receive).map_err(|_| RecvError)
    }

    /// Like [`recv`](Self::recv), but gives up after `timeout`.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.recv_until(clock::after(timeout), WaitReason::Receive)
    }

    /// Receives only if that needs no waiting.
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        stop_in_place_if_asked();
        if let Some(result) = Watch::new(self).try_recv() {
            return Ok(result?);
        }
        let mut channel = self.0.lock();
        let done = channel.try_recv().ok_or(TryRecvError::Empty)?;
        Ok(finish(channel, done)?)
    }

    #[inline]
    pub(super) fn recv_until(
        &self,
        deadline: Option<Instant>,
        reason: WaitReason,
    ) -> Result<T, RecvTimeoutError> {
        let mut watch = Watch::new(self);
        loop {
            watch = safe_point_holding(watch);
            if let Some(result) = watch.try_recv() {
                return Ok(result?);
            }
            let mut channel = self.0.lock();
            if let Some(done) = channel.try_recv() {
                return Ok(finish(channel, done).map_err(safe_point_holding)?);
            }
            if has_passed(deadline) {
                return Err(RecvTimeoutError::Timeout);
            }
            let key = channel.waiting_receivers.enqueue(waker(), None, None);
            drop(channel);
            let earlier = [deadline, watch.due()].into_iter().flatten().min();
            park_until(earlier, reason);
            if let Some(value) = self.0.lock().waiting_receivers.withdraw(key) {
                return Ok(value);
            }
        }
    }
}

macro_rules! lengths {
    ($($end:ident),*) => {$(
        impl<T> $end<T> {
            /// How many values were in the buffer, a moment ago.
            pub fn len(&self) -> usize {
                self.0.lock().buffer.len()
            }

            /// Whether that was none.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }
    )*};
}
lengths!(Sender, Receiver);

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
    source: Option<Box<dyn Source<T>>>,
}

// A source is the runtime's own, and calls none of the program's code.
impl<T> std::panic::RefUnwindSafe for End<T> {}

impl<T> End<T> {
    /// This is a thread's lock, so it is never held across a park.
    pub fn lock(&self) -> MutexGuard<'_, Channel<T>> {
        self.shared.try_lock().ok().unwrap_or_else(|| self.back_off_and_lock())
    }

    /// Every look at the lock takes its cache line from the core that is using it. Left alone for a
    /// microsecond or so, that core gets through dozens of messages.
    #[cold]
    fn back_off_and_lock(&self) -> MutexGuard<'_, Channel<T>> {
        for _ in 0..BACK_OFFS {
            (0..PAUSES).for_each(|_| hint::spin_loop());
            if let Ok(channel) = self.shared.try_lock() {
                return channel;
            }
        }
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
#[inline]
pub(super) fn finish<T, R>(channel: MutexGuard<Channel<T>>, (result, served): Done<R>) -> R {
    drop(channel);
    if let Some(waker) = served {
        wake(waker);
    }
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
    #[inline]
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
    #[inline]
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
