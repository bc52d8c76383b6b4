//! Channels that the clock sends on.
//!
//! Nothing happens when the time comes. A receiver works out from the clock what would have, and one
//! that has to wait parks until then at the latest. So only a parked receiver has a timer.

use std::time::{Duration, Instant};

use super::channel::{Receiver, channel};
use crate::clock;

pub(super) struct Alarm<T> {
    pub due: Instant,
    /// Makes what is received. With none, the channel disconnects.
    pub value: Option<fn(Instant) -> T>,
    pub period: Option<Duration>,
}

impl<T> Alarm<T> {
    /// The next ring after `now`. Those that a slow receiver has missed are dropped.
    pub fn next(self, now: Instant) -> Option<Alarm<T>> {
        let period = self.period?;
        let late_by = Duration::from_nanos_u128((now - self.due).as_nanos() % period.as_nanos());
        Some(Alarm { due: now.checked_add(period - late_by)?, ..self })
    }
}

/// A channel that gives one value, once `time` has passed, and then never another: Go's `time.After`.
pub fn after(time: Duration) -> Receiver<Instant> {
    ringing(time, None)
}

/// A channel that gives a value once every `period`, which must not be zero: Go's `time.Tick`. A
/// receiver that falls behind finds one tick waiting, and no more.
#[track_caller]
pub fn tick(period: Duration) -> Receiver<Instant> {
    assert!(!period.is_zero(), "netpoller: a ticker's period must not be zero");
    ringing(period, Some(period))
}

fn ringing(time: Duration, period: Option<Duration>) -> Receiver<Instant> {
    let (sender, receiver) = channel(1);
    let alarm = clock::after(time).map(|due| Alarm { due, value: Some(|due| due), period });
    receiver.with_alarm(alarm).keeping(sender)
}
