//! Waiting for the first of several channel operations.
//!
//! Go locks every channel at once, to look and to queue in one step. We lock one at a time, so a
//! channel can become ready in between. We look again as we queue, and start over if it has.

use std::sync::mpsc::{RecvError, SendError};
use std::time::Duration;

use super::channel::{Receiver, Sender, finish};
use super::tickets::Claim;
use crate::clock::{self, has_passed};
use crate::scheduler::park::{park_until, waker};
use crate::scheduler::preempt::safe_point;
use crate::scheduler::shutdown::unwind::stop_in_place_if_asked;
use crate::wait_list::Key;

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
    fn enqueue(&mut self, claim: &Claim) -> bool;
    /// Takes the ticket back, and says whether someone completed the operation for us.
    fn withdraw(&mut self) -> bool;
    /// Whether it completed by finding its channel closed.
    fn has_failed(&self) -> bool {
        false
    }
}

/// Completes one of `cases`, or none if `timeout` passes first: Go's `selectgo`.
pub fn select(cases: &mut [&mut dyn Case], timeout: Duration) {
    shuffle(cases);
    if timeout.is_zero() {
        // This neither waits, yields nor spawns, so it must not move its task: it is no safe point.
        stop_in_place_if_asked();
        cases.iter_mut().any(|case| case.attempt());
        return;
    }
    let deadline = clock::after(timeout);
    loop {
        safe_point();
        if cases.iter_mut().any(|case| case.attempt()) || has_passed(deadline) {
            // The other end may have gone only because of shutdown.
            if cases.iter().any(|case| case.has_failed()) {
                safe_point();
            }
            return;
        }
        let claim = Claim::default();
        if cases.iter_mut().all(|case| case.enqueue(&claim)) {
            park_until(deadline);
        }
        // If nobody has claimed us, nobody may now. If someone has, they hold that channel's lock
        // until the exchange is whole, and `withdraw` waits for the lock.
        claim.take();
        if cases.iter_mut().fold(false, |is_done, case| case.withdraw() | is_done) {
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
    ticket: Option<Key>,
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
        let mut channel = self.from.0.lock();
        self.result = channel.try_recv().map(|done| finish(channel, done));
        self.result.is_some()
    }

    fn enqueue(&mut self, claim: &Claim) -> bool {
        let mut channel = self.from.0.lock();
        if !channel.may_recv(claim) {
            self.ticket =
                Some(channel.waiting_receivers.enqueue(waker(), Some(claim.clone()), None));
        }
        self.ticket.is_some()
    }

    fn withdraw(&mut self) -> bool {
        let Some(key) = self.ticket.take() else { return false };
        self.result = self.from.0.lock().waiting_receivers.withdraw(key).map(Ok);
        self.result.is_some()
    }

    fn has_failed(&self) -> bool {
        matches!(self.result, Some(Err(_)))
    }
}

/// A `send` arm.
pub struct Sending<'a, T> {
    to: &'a Sender<T>,
    value: Option<T>,
    ticket: Option<Key>,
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
        let mut channel = self.to.0.lock();
        self.result = channel.try_send(&mut self.value).map(|done| finish(channel, done));
        self.result.is_some()
    }

    fn enqueue(&mut self, claim: &Claim) -> bool {
        let mut channel = self.to.0.lock();
        if !channel.may_send(claim) {
            let (claim, value) = (Some(claim.clone()), self.value.take());
            self.ticket = Some(channel.waiting_senders.enqueue(waker(), claim, value));
        }
        self.ticket.is_some()
    }

    fn withdraw(&mut self) -> bool {
        let Some(key) = self.ticket.take() else { return false };
        self.value = self.to.0.lock().waiting_senders.withdraw(key);
        self.result = self.value.is_none().then_some(Ok(()));
        self.result.is_some()
    }

    fn has_failed(&self) -> bool {
        matches!(self.result, Some(Err(_)))
    }
}
