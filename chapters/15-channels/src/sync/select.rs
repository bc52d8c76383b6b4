//! Waiting for the first of several channel operations. A plain send or receive is a select of one.
//!
//! Go locks every channel at once, to look and to queue in one step. We lock one at a time, so a
//! channel can become ready in between. We look again as we queue, and start over if it has.

use std::sync::mpsc::{RecvError, SendError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::channel::{Receiver, Sender, Ticket};
use super::waiter::Waiter;
use crate::safe_point;
use crate::time::has_passed;

/// Waits until one case can complete, completes only that one, and evaluates its arm.
///
/// The cases are `recv(receiver) -> result => …` and `send(sender, value) -> result => …`. The last
/// arm may be `timeout(duration) => …`, or `default => …`, which does not wait at all.
#[macro_export]
macro_rules! select {
    // Each rule turns one arm into a variable, and moves it to the list in brackets.
    (@[$($done:tt)*] recv($from:expr) -> $result:pat => $arm:expr $(, $($rest:tt)*)?) => {{
        let mut case = $crate::sync::Receiving::new(&$from);
        $crate::select!(@[$($done)* (case, $result, $arm)] $($($rest)*)?)
    }};
    (@[$($done:tt)*] send($to:expr, $value:expr) -> $result:pat => $arm:expr $(, $($rest:tt)*)?) => {{
        let mut case = $crate::sync::Sending::new(&$to, $value);
        $crate::select!(@[$($done)* (case, $result, $arm)] $($($rest)*)?)
    }};
    (@[$(($case:ident, $result:pat, $arm:expr))*] timeout($time:expr) => $late:expr $(,)?) => {{
        $crate::sync::select(&mut [$(&mut $case),*], $time);
        $(if let Some(result) = $case.result { let $result = result; $arm } else)* { $late }
    }};
    (@$done:tt default => $arm:expr $(,)?) => {
        $crate::select!(@$done timeout(std::time::Duration::ZERO) => $arm)
    };
    (@$done:tt) => {
        $crate::select!(@$done timeout(std::time::Duration::MAX) => unreachable!("it waits for ever"))
    };
    ($first:ident $($rest:tt)*) => { $crate::select!(@[] $first $($rest)*) };
}

/// One send or receive.
pub trait Case {
    /// Completes the operation if that needs no waiting, and says whether it did.
    fn attempt(&mut self) -> bool;
    /// Leaves a ticket and returns `true`, unless another attempt is now worth making.
    fn enqueue(&mut self, waiter: &Arc<Waiter>) -> bool;
    /// Takes the ticket back, and says whether someone completed the operation for us.
    fn withdraw(&mut self) -> bool;
}

/// Completes one of `cases`, or none if `timeout` passes first: Go's `selectgo`.
pub fn select(cases: &mut [&mut dyn Case], timeout: Duration) {
    safe_point();
    let deadline = Instant::now().checked_add(timeout);
    shuffle(cases);
    while !cases.iter_mut().any(|case| case.attempt()) && !has_passed(deadline) {
        let waiter = Arc::new(Waiter::default());
        if cases.iter_mut().all(|case| case.enqueue(&waiter)) {
            waiter.wait(deadline);
        }
        // If nobody has claimed us, nobody may now. If someone has, they hold that channel's lock
        // until the exchange is whole, and `withdraw` waits for the lock.
        waiter.claim();
        if cases.iter_mut().fold(false, |done, case| case.withdraw() | done) {
            return;
        }
    }
}

/// In a fixed order, a busy channel would starve those after it. The generator is a thread-local.
#[inline(never)]
fn shuffle(cases: &mut [&mut dyn Case]) {
    fastrand::shuffle(cases);
}

/// A `recv` arm.
pub struct Receiving<'a, T> {
    from: &'a Receiver<T>,
    ticket: Option<Arc<Ticket<T>>>,
    /// Set if this is the case that completed.
    pub result: Option<Result<T, RecvError>>,
}

impl<T> Receiving<'_, T> {
    /// Does nothing yet.
    pub fn new(from: &Receiver<T>) -> Receiving<'_, T> {
        Receiving { from, ticket: None, result: None }
    }
}

impl<T> Case for Receiving<'_, T> {
    fn attempt(&mut self) -> bool {
        self.result = self.from.0.lock().try_recv();
        self.result.is_some()
    }

    fn enqueue(&mut self, waiter: &Arc<Waiter>) -> bool {
        let mut channel = self.from.0.lock();
        if !channel.may_recv(waiter) {
            let ticket = Arc::new(Ticket { waiter: waiter.clone(), parcel: Mutex::new(None) });
            channel.waiting_receivers.push_back(ticket.clone());
            self.ticket = Some(ticket);
        }
        self.ticket.is_some()
    }

    fn withdraw(&mut self) -> bool {
        let Some(ticket) = self.ticket.take() else { return false };
        let mut channel = self.from.0.lock();
        self.result = ticket.parcel.lock().unwrap().take().map(Ok);
        if self.result.is_none() {
            channel.waiting_receivers.retain(|other| !Arc::ptr_eq(other, &ticket));
        }
        self.result.is_some()
    }
}

/// A `send` arm.
pub struct Sending<'a, T> {
    to: &'a Sender<T>,
    value: Option<T>,
    ticket: Option<Arc<Ticket<T>>>,
    /// Set if this is the case that completed.
    pub result: Option<Result<(), SendError<T>>>,
}

impl<T> Sending<'_, T> {
    /// Does nothing yet. If another case completes, `value` is dropped.
    pub fn new(to: &Sender<T>, value: T) -> Sending<'_, T> {
        Sending { to, value: Some(value), ticket: None, result: None }
    }
}

impl<T> Case for Sending<'_, T> {
    fn attempt(&mut self) -> bool {
        self.result = self.to.0.lock().try_send(&mut self.value);
        self.result.is_some()
    }

    fn enqueue(&mut self, waiter: &Arc<Waiter>) -> bool {
        let mut channel = self.to.0.lock();
        if !channel.may_send(waiter) {
            let parcel = Mutex::new(self.value.take());
            let ticket = Arc::new(Ticket { waiter: waiter.clone(), parcel });
            channel.waiting_senders.push_back(ticket.clone());
            self.ticket = Some(ticket);
        }
        self.ticket.is_some()
    }

    fn withdraw(&mut self) -> bool {
        let Some(ticket) = self.ticket.take() else { return false };
        let mut channel = self.to.0.lock();
        self.value = ticket.parcel.lock().unwrap().take();
        match self.value {
            Some(_) => channel.waiting_senders.retain(|other| !Arc::ptr_eq(other, &ticket)),
            None => self.result = Some(Ok(())),
        }
        self.result.is_some()
    }
}
