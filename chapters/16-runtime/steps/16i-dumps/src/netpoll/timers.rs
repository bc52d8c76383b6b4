//! Values in order of the time at which they are due.
//!
//! Nothing here ticks. Someone asks when the first is due, sleeps until then, and collects it.

use std::collections::BTreeMap;
use std::time::Instant;

/// Names one timer. Keys sort by time, and then by the order in which they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimerKey {
    due: Instant,
    serial: u64,
}

/// Pending timers. Go keeps a heap. Most timers are deadlines that get cancelled, and a sorted map
/// can take those out of the middle.
pub struct Timers<T> {
    pending: BTreeMap<TimerKey, T>,
    last_serial: u64,
}

impl<T> Default for Timers<T> {
    fn default() -> Timers<T> {
        Timers { pending: BTreeMap::new(), last_serial: 0 }
    }
}

impl<T> Timers<T> {
    /// Keeps `value` until `due`.
    pub fn start(&mut self, due: Instant, value: T) -> TimerKey {
        self.last_serial += 1;
        let key = TimerKey { due, serial: self.last_serial };
        self.pending.insert(key, value);
        key
    }

    /// Forgets a timer. Keys are never reused, so cancelling one that has fired does nothing.
    pub fn cancel(&mut self, key: TimerKey) {
        self.pending.remove(&key);
    }

    /// When the first timer is due.
    pub fn earliest(&self) -> Option<Instant> {
        self.pending.first_key_value().map(|(key, _)| key.due)
    }

    /// When each timer is due, up to `time`.
    pub fn due_by(&self, time: Instant) -> impl DoubleEndedIterator<Item = Instant> + Clone {
        self.pending.range(..=TimerKey { due: time, serial: u64::MAX }).map(|(key, _)| key.due)
    }

    pub fn count(&self) -> usize {
        self.pending.len()
    }

    /// Takes out the first timer, if it is due at `now`.
    pub fn pop_due(&mut self, now: Instant) -> Option<T> {
        let first = self.pending.first_entry()?;
        (first.key().due <= now).then(|| first.remove())
    }
}
