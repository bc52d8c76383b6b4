//! What is under a channel's lock: Go's `hchan`.
//!
//! Whoever has to wait leaves a ticket. Whoever comes from the other side serves the ticket and does
//! the whole exchange for both, so the waiter wakes with its call already complete. Nothing here
//! wakes anyone: it says whom to wake, and the caller does that once it has let go of the lock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvError, SendError};
use std::{iter, mem};

use crate::state::waker::Waker;
use crate::structures::wait_list::{Key, WaitList};

/// A `select!` leaves several tickets, and only one may be served: Go's `selectDone`.
#[derive(Clone, Default)]
pub struct Claim(Arc<AtomicBool>);

impl Claim {
    /// Succeeds once. Relaxed, since the channel's lock carries the value itself.
    pub fn take(&self) -> bool {
        !self.0.swap(true, Relaxed)
    }
}

/// A place in one of the two queues: Go's `sudog`.
pub struct Ticket<T> {
    waker: Option<Waker>,
    claim: Option<Claim>,
    /// A sender's value until it is taken, or a receiver's once it is given.
    parcel: Option<T>,
}

pub struct Tickets<T>(WaitList<Ticket<T>>);

impl<T> Tickets<T> {
    #[inline]
    pub fn enqueue(&mut self, waker: Waker, claim: Option<Claim>, parcel: Option<T>) -> Key {
        self.0.push_back(Ticket { waker: Some(waker), claim, parcel })
    }

    /// Takes a ticket back, and returns what is in its parcel now.
    #[inline(always)]
    pub fn withdraw(&mut self, key: Key) -> Option<T> {
        self.0.remove(key).parcel
    }

    /// Whether anyone but the `select!` with this claim is waiting. It must not pair with itself.
    fn has_other_than(&self, ours: &Claim) -> bool {
        self.0.iter().any(|ticket| {
            !ticket.claim.as_ref().is_some_and(|claim| Arc::ptr_eq(&claim.0, &ours.0))
        })
    }

    /// Lets `exchange` at the first waiter's parcel, passing over those whose `select!` is decided.
    #[inline]
    fn serve(&mut self, exchange: impl FnOnce(&mut Option<T>)) -> Option<Waker> {
        while let Some(ticket) = self.0.serve_first() {
            if ticket.claim.as_ref().is_none_or(Claim::take) {
                exchange(&mut ticket.parcel);
                return ticket.waker.take();
            }
        }
        None
    }

    /// They wake to find nothing exchanged, try again, and see why.
    fn turn_all_away(&mut self) -> Vec<Waker> {
        iter::from_fn(|| self.serve(|_| {})).collect()
    }
}

/// The result of a call that needed no waiting, and whoever it has served.
pub type Done<R> = (R, Option<Waker>);

pub struct Exchange<T> {
    buffer: VecDeque<T>,
    capacity: usize,
    pub senders: Tickets<T>,
    pub receivers: Tickets<T>,
    has_senders: bool,
    has_receivers: bool,
}

impl<T> Exchange<T> {
    pub fn new(capacity: usize) -> Exchange<T> {
        Exchange {
            buffer: VecDeque::new(),
            capacity,
            senders: Tickets(WaitList::new()),
            receivers: Tickets(WaitList::new()),
            has_senders: true,
            has_receivers: true,
        }
    }

    /// Sends what is in `value`, if that needs no waiting. Otherwise leaves it there.
    #[inline]
    pub fn try_send(&mut self, value: &mut Option<T>) -> Option<Done<Result<(), SendError<T>>>> {
        if !self.has_receivers {
            return value.take().map(|value| (Err(SendError(value)), None));
        }
        let receiver = self.receivers.serve(|parcel| *parcel = value.take());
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
        let sender = self.senders.serve(|parcel| match first {
            Some(_) => self.buffer.extend(parcel.take()),
            None => first = parcel.take(),
        });
        (first.is_some() || !self.has_senders).then(|| (first.ok_or(RecvError), sender))
    }

    /// Whether `try_send` is worth another go, for the `select!` with this claim.
    pub fn may_send(&self, ours: &Claim) -> bool {
        !self.has_receivers
            || self.buffer.len() < self.capacity
            || self.receivers.has_other_than(ours)
    }

    /// Whether `try_recv` is worth another go, for the `select!` with this claim.
    pub fn may_recv(&self, ours: &Claim) -> bool {
        !self.has_senders || !self.buffer.is_empty() || self.senders.has_other_than(ours)
    }

    pub fn lose_senders(&mut self) -> Vec<Waker> {
        self.has_senders = false;
        self.receivers.turn_all_away()
    }

    /// Also returns the values that nobody will now receive. One may hold a sender of this channel.
    pub fn lose_receivers(&mut self) -> (Vec<Waker>, VecDeque<T>) {
        self.has_receivers = false;
        (self.senders.turn_all_away(), mem::take(&mut self.buffer))
    }
}
