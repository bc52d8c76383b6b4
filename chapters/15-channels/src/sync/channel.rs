//! A bounded queue between tasks: Go's `hchan`.
//!
//! A task that has to wait leaves a ticket. Whoever comes from the other side claims the ticket and
//! does the whole exchange for both, so the task wakes with its call already complete.

use std::collections::VecDeque;
use std::iter;
use std::sync::mpsc::{RecvError, SendError};
use std::sync::{Arc, Mutex, MutexGuard};

use super::waiter::Waiter;
use crate::select;

/// Makes a channel that holds up to `capacity` values. With 0, each send waits for its receive.
pub fn channel<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let shared = Arc::new(Mutex::new(Channel {
        buffer: VecDeque::new(),
        capacity,
        waiting_senders: VecDeque::new(),
        waiting_receivers: VecDeque::new(),
        has_senders: true,
        has_receivers: true,
    }));
    let end = |side| Arc::new(End { shared: shared.clone(), side });
    (Sender(end(Side::Sending)), Receiver(end(Side::Receiving)))
}

/// The sending end. The channel closes when its last clone is dropped.
pub struct Sender<T>(pub(super) Arc<End<T>>);

/// The receiving end. Each value goes to one of its clones.
pub struct Receiver<T>(pub(super) Arc<End<T>>);

impl<T> Sender<T> {
    /// Waits for room, or for a receiver. Fails if none is left.
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        select! { send(self, value) -> result => result }
    }
}

impl<T> Receiver<T> {
    /// Waits for a value. Fails if there is none and no sender is left.
    pub fn recv(&self) -> Result<T, RecvError> {
        select! { recv(self) -> result => result }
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
    side: Side,
}

enum Side {
    Sending,
    Receiving,
}

impl<T> End<T> {
    /// This is a thread's lock, so it is never held across a park.
    pub fn lock(&self) -> MutexGuard<'_, Channel<T>> {
        self.shared.lock().unwrap()
    }
}

impl<T> Drop for End<T> {
    fn drop(&mut self) {
        let channel = &mut *self.lock();
        let stranded = match self.side {
            Side::Sending => {
                channel.has_senders = false;
                &mut channel.waiting_receivers
            }
            Side::Receiving => {
                channel.has_receivers = false;
                &mut channel.waiting_senders
            }
        };
        // They wake to find nothing exchanged, try again, and see why.
        iter::from_fn(|| claim_first(stranded)).for_each(|ticket| ticket.waiter.wake());
    }
}

/// A place in one of a channel's two queues: Go's `sudog`.
pub(super) struct Ticket<T> {
    pub waiter: Arc<Waiter>,
    /// A sender's value until it is taken, or a receiver's once it is given.
    pub parcel: Mutex<Option<T>>,
}

pub(super) type Tickets<T> = VecDeque<Arc<Ticket<T>>>;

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
    pub fn try_send(&mut self, value: &mut Option<T>) -> Option<Result<(), SendError<T>>> {
        if !self.has_receivers {
            return value.take().map(|value| Err(SendError(value)));
        }
        if let Some(receiver) = claim_first(&mut self.waiting_receivers) {
            *receiver.parcel.lock().unwrap() = value.take();
            receiver.waiter.wake();
        } else if self.buffer.len() < self.capacity {
            self.buffer.extend(value.take());
        } else {
            return None;
        }
        Some(Ok(()))
    }

    /// Receives, if that needs no waiting.
    pub fn try_recv(&mut self) -> Option<Result<T, RecvError>> {
        // A sender waits only when the buffer is full. Its value goes in at the back as ours comes
        // out at the front, and with no capacity those are the same value.
        if let Some(sender) = claim_first(&mut self.waiting_senders) {
            self.buffer.extend(sender.parcel.lock().unwrap().take());
            sender.waiter.wake();
        }
        match self.buffer.pop_front() {
            Some(value) => Some(Ok(value)),
            None => (!self.has_senders).then_some(Err(RecvError)),
        }
    }

    /// Whether `try_send` is worth another go, for a task that is waiting as `us`.
    pub fn may_send(&self, us: &Arc<Waiter>) -> bool {
        !self.has_receivers
            || self.buffer.len() < self.capacity
            || has_other(&self.waiting_receivers, us)
    }

    /// Whether `try_recv` is worth another go, for a task that is waiting as `us`.
    pub fn may_recv(&self, us: &Arc<Waiter>) -> bool {
        !self.has_senders || !self.buffer.is_empty() || has_other(&self.waiting_senders, us)
    }
}

/// Skips the tickets of tasks that another channel, or a timeout, has got to first.
fn claim_first<T>(tickets: &mut Tickets<T>) -> Option<Arc<Ticket<T>>> {
    iter::from_fn(|| tickets.pop_front()).find(|ticket| ticket.waiter.claim())
}

/// A `select!` that both sends and receives on one channel must not pair with itself.
fn has_other<T>(tickets: &Tickets<T>, us: &Arc<Waiter>) -> bool {
    tickets.iter().any(|ticket| !Arc::ptr_eq(&ticket.waiter, us))
}
