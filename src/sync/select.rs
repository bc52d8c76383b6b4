//! Waiting for the first of several channel operations. Only the macro is public API.
//!
//! Go locks every channel at once, to look and to queue in one step. We lock one at a time, so a
//! channel can become ready in between. We look again as we queue, and start over if it has.

use std::mem;
use std::sync::mpsc::{RecvError, SendError};
use std::time::{Duration, Instant};

use super::channel::source::Watch;
use super::channel::{Receiver, Sender, finish};
use super::tickets::Claim;
use crate::clock::{self, has_passed};
use crate::scheduler::park::{park_until, waker};
use crate::scheduler::preempt::safe_point_holding;
use crate::scheduler::shutdown::unwind::stop_in_place_if_asked;
use crate::task::status::WaitReason;
use crate::wait_list::Key;

/// Waits until one case can complete, completes only that one, and evaluates its arm.
///
/// | Case | Completes when |
/// |---|---|
/// | `recv(receiver) -> result => …` | [`Receiver::recv`] would return that result |
/// | `send(sender, value) -> result => …` | [`Sender::send`] would return that result |
/// | `timeout(duration) => …` | no other case has, in that time |
/// | `default => …` | no other case can at once |
///
/// There may be one `timeout` or one `default`. Of several cases that are ready, each is equally
/// likely. As in Go, every `value` is evaluated first, and those that are not sent are dropped.
///
/// A `recv` or `send` may have a guard, as in `recv(jobs) -> job if has_room => …`. The guard comes
/// before everything else, so it cannot see the result. If it is false, the case is left out and its
/// operands are not evaluated, which does the work of Go's nil channel.
///
/// ```
/// use std::time::Duration;
/// use netpoller::{select, sync::channel};
///
/// # let example = || {
/// let (_keep_open, news) = channel::<String>(1);
/// let (requests, _server) = channel(0);
/// let outcome = select! {
///     recv(news) -> item => item.unwrap(),
///     send(requests, 7) -> _ => "sent".to_owned(),
///     timeout(Duration::from_millis(5)) => "nobody came".to_owned(),
/// };
/// assert_eq!(outcome, "nobody came");
/// # };
/// # unsafe { netpoller::Runtime::new().run(example) }.unwrap();
/// ```
#[macro_export]
macro_rules! select {
    // As in `match`, an arm that is a block needs no comma.
    (@$cases:tt $late:tt $kind:ident $(($($operands:tt)*))? $(-> $result:pat)? $(if $guard:expr)? => {$($arm:tt)*} $next:ident $($rest:tt)*) => {
        $crate::select!(@$cases $late $kind $(($($operands)*))? $(-> $result)? $(if $guard)? => {$($arm)*}, $next $($rest)*)
    };
    // Each of these turns one arm into a variable, and adds it to the first list in brackets.
    (@[$($cases:tt)*] $late:tt recv($from:expr) -> $result:pat $(if $guard:expr)? => $arm:expr $(, $($rest:tt)*)?) => {{
        let from = if true $(&& $guard)? { ::std::option::Option::Some(&$from) } else { ::std::option::Option::None };
        let mut case = from.map(|from| $crate::sync::select::Receiving::new(from));
        $crate::select!(@[$($cases)* (case, $result, $arm)] $late $($($rest)*)?)
    }};
    (@[$($cases:tt)*] $late:tt send($to:expr, $value:expr) -> $result:pat $(if $guard:expr)? => $arm:expr $(, $($rest:tt)*)?) => {{
        let to = if true $(&& $guard)? { ::std::option::Option::Some(&$to) } else { ::std::option::Option::None };
        let mut case = match to {
            ::std::option::Option::Some(to) => ::std::option::Option::Some($crate::sync::select::Sending::new(to, $value)),
            _ => ::std::option::Option::None,
        };
        $crate::select!(@[$($cases)* (case, $result, $arm)] $late $($($rest)*)?)
    }};
    // The second list holds the arm for when no case completes.
    (@$cases:tt [] timeout($time:expr) => $arm:expr $(, $($rest:tt)*)?) => {
        $crate::select!(@$cases [$time, $arm] $($($rest)*)?)
    };
    (@$cases:tt [] default => $arm:expr $(, $($rest:tt)*)?) => {
        $crate::select!(@$cases [::std::time::Duration::ZERO, $arm] $($($rest)*)?)
    };
    (@$cases:tt []) => {
        $crate::select!(@$cases [::std::time::Duration::MAX, ::std::unreachable!("it waits for ever")])
    };
    (@[$(($case:ident, $result:pat, $arm:expr))*] [$time:expr, $late:expr]) => {{
        $crate::sync::select::select(&mut [$(&mut $case),*], $time);
        $(let $case = $case.and_then(|case| case.result);)*
        $(if let ::std::option::Option::Some(result) = $case { let $result = result; $arm } else)* { $late }
    }};
    (@$($unknown:tt)*) => {
        ::std::compile_error!("select! takes `recv(receiver) -> result => …`, `send(sender, value) -> result => …`, and at most one `timeout(duration) => …` or `default => …`")
    };
    ($($arms:tt)+) => { $crate::select!(@[] [] $($arms)+) };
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
    /// When to make another attempt, though nobody wakes us. It is asked just before we park.
    fn due(&mut self) -> Option<Instant> {
        None
    }
    /// Gives up any place that `due` took in a source's queue.
    fn leave(&mut self) {}
}

/// `None` is an arm whose guard was false. It is never ready.
impl<C: Case> Case for Option<C> {
    fn attempt(&mut self) -> bool {
        self.as_mut().is_some_and(C::attempt)
    }

    fn enqueue(&mut self, claim: &Claim) -> bool {
        self.as_mut().is_none_or(|case| case.enqueue(claim))
    }

    fn withdraw(&mut self) -> bool {
        self.as_mut().is_some_and(C::withdraw)
    }

    fn has_failed(&self) -> bool {
        self.as_ref().is_some_and(C::has_failed)
    }

    fn due(&mut self) -> Option<Instant> {
        self.as_mut()?.due()
    }

    fn leave(&mut self) {
        self.iter_mut().for_each(C::leave);
    }
}

/// The cases, for a safe point to drop. A task that is leaked there never drops them itself.
struct Leaving<'a, 'b>(&'a mut [&'b mut dyn Case]);

impl Drop for Leaving<'_, '_> {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|case| case.leave());
    }
}

/// Completes one of `cases`, or none if `timeout` passes first: Go's `selectgo`.
pub fn select(cases: &mut [&mut dyn Case], timeout: Duration) {
    select_as(cases, timeout, WaitReason::Select);
}

pub(crate) fn select_as(cases: &mut [&mut dyn Case], timeout: Duration, reason: WaitReason) {
    shuffle(cases);
    if timeout.is_zero() {
        // This neither waits, yields nor spawns, so it must not move its task: it is no safe point.
        stop_in_place_if_asked();
        cases.iter_mut().any(|case| case.attempt());
        return;
    }
    let deadline = clock::after(timeout);
    loop {
        mem::forget(safe_point_holding(Leaving(cases)));
        if cases.iter_mut().any(|case| case.attempt()) || has_passed(deadline) {
            // The other end may have gone only because of shutdown.
            if cases.iter().any(|case| case.has_failed()) {
                mem::forget(safe_point_holding(Leaving(cases)));
            }
            return;
        }
        let claim = Claim::default();
        if cases.iter_mut().all(|case| case.enqueue(&claim)) {
            let times = cases.iter_mut().filter_map(|case| case.due());
            park_until(times.chain(deadline).min(), reason);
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
    watch: Watch<'a, T>,
    /// Set if this is the case that completed.
    pub result: Option<Result<T, RecvError>>,
}

impl<T> Receiving<'_, T> {
    /// Does nothing yet.
    pub fn new(from: &Receiver<T>) -> Receiving<'_, T> {
        Receiving { from, ticket: None, watch: Watch::new(from), result: None }
    }
}

impl<T> Case for Receiving<'_, T> {
    fn attempt(&mut self) -> bool {
        self.result = self.watch.try_recv().or_else(|| {
            let mut channel = self.from.0.lock();
            channel.try_recv().map(|done| finish(channel, done))
        });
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

    fn due(&mut self) -> Option<Instant> {
        self.watch.due()
    }

    fn leave(&mut self) {
        self.watch.leave();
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
