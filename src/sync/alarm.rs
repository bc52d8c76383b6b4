//! Channels that the clock sends on.
//!
//! Nothing happens when the time comes. A receiver works out from the clock what would have, and one
//! that has to wait parks until then at the latest. So only a parked receiver has a timer.

use std::sync::mpsc::RecvError;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::channel::source::Source;
use super::channel::{Receiver, Sender, channel};
use crate::clock;
use crate::scheduler::park::{wake, waker};
use crate::task::waker::Waker;
use crate::wait_list::{Key, WaitList};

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
    let (sender, receiver) = channel(0);
    let state = Mutex::new(State { due: clock::after(time), waiters: WaitList::new() });
    receiver.with_source(Alarm { period, state, _sender: sender })
}

struct Alarm {
    period: Option<Duration>,
    state: Mutex<State>,
    /// Never sent on. Without it the channel would be disconnected.
    _sender: Sender<Instant>,
}

struct State {
    /// `None` if it will never ring again.
    due: Option<Instant>,
    /// A tick is for one receiver, so only the first of these has a timer.
    waiters: WaitList<Arc<Waker>>,
}

impl Alarm {
    /// If the alarm is due, returns the time at which it was, and sets it for the next ring.
    fn ring_if_due(&self) -> Option<Instant> {
        let mut state = self.state.lock().unwrap();
        let now = Instant::now();
        let due = state.due.filter(|&due| due <= now)?;
        state.due = self.period.and_then(|period| next_beat(due, period, now));
        Some(due)
    }
}

/// The first time after `now` that is a whole number of periods after `due`.
fn next_beat(due: Instant, period: Duration, now: Instant) -> Option<Instant> {
    let late_by = Duration::from_nanos_u128((now - due).as_nanos() % period.as_nanos());
    now.checked_add(period - late_by)
}

impl Source<Instant> for Alarm {
    fn try_recv(&self) -> Option<Result<Instant, RecvError>> {
        self.ring_if_due().map(Ok)
    }

    fn due(&self, place: &mut Option<Key>) -> Option<Instant> {
        let mut state = self.state.lock().unwrap();
        let place = place.get_or_insert_with(|| state.waiters.push_back(waker()));
        if state.waiters.is_first(place) { state.due } else { None }
    }

    /// The next in line must be woken, to start a timer of its own.
    fn leave(&self, place: Key) {
        let mut state = self.state.lock().unwrap();
        let had_the_timer = state.waiters.is_first(&place) && state.due.is_some();
        state.waiters.remove(place);
        let next = state.waiters.iter().next().cloned();
        drop(state);
        if had_the_timer && let Some(next) = next {
            wake(next);
        }
    }
}
