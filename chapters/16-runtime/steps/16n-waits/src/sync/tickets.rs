//! Those who are waiting at one side of a channel.

use std::iter;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::task::waker::Waker;
use crate::wait_list::{Key, WaitList};

/// A `select!` leaves several tickets, and only one may be served: Go's `selectDone`.
#[derive(Clone, Default)]
pub struct Claim(Arc<AtomicBool>);

impl Claim {
    /// Succeeds once. Relaxed has no partner: the value itself goes under the channel's lock.
    pub fn take(&self) -> bool {
        !self.0.swap(true, Relaxed)
    }
}

/// A place in the queue: Go's `sudog`.
struct Ticket<T> {
    waker: Option<Arc<Waker>>,
    claim: Option<Claim>,
    /// A sender's value until it is taken, or a receiver's once it is given.
    parcel: Option<T>,
}

/// A ticket stays until its waiter comes back for it.
pub struct Tickets<T>(WaitList<Ticket<T>>);

impl<T> Tickets<T> {
    pub fn new() -> Tickets<T> {
        Tickets(WaitList::new())
    }

    #[inline]
    pub fn enqueue(&mut self, waker: Arc<Waker>, claim: Option<Claim>, parcel: Option<T>) -> Key {
        self.0.push_back(Ticket { waker: Some(waker), claim, parcel })
    }

    /// Takes a ticket back, and returns what is in its parcel now.
    #[inline]
    pub fn withdraw(&mut self, key: Key) -> Option<T> {
        self.0.remove(key).parcel
    }

    /// Calls `exchange` on the first waiter's parcel, skipping those whose `select!` is decided.
    #[inline]
    pub fn serve(&mut self, exchange: impl FnOnce(&mut Option<T>)) -> Option<Arc<Waker>> {
        while let Some(ticket) = self.0.serve_first() {
            if ticket.claim.as_ref().is_none_or(Claim::take) {
                exchange(&mut ticket.parcel);
                return ticket.waker.take();
            }
        }
        None
    }

    /// They wake to find nothing exchanged, try again, and see why.
    pub fn turn_all_away(&mut self) -> Vec<Arc<Waker>> {
        iter::from_fn(|| self.serve(|_| {})).collect()
    }

    /// Whether anyone but the `select!` with this claim is waiting. It must not pair with itself.
    pub fn has_other_than(&self, ours: &Claim) -> bool {
        let is_ours = |claim: &Claim| Arc::ptr_eq(&claim.0, &ours.0);
        self.0.iter().any(|ticket| !ticket.claim.as_ref().is_some_and(is_ours))
    }
}
