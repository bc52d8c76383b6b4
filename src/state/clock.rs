//! Time as one integer, so that a deadline fits in an atomic.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// Nanoseconds since the process first asked. They last for 584 years, and saturate there.
pub type Moment = u64;

/// A deadline that does not come.
pub const NEVER: Moment = Moment::MAX;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn now() -> Moment {
    nanos(EPOCH.elapsed())
}

pub fn at(instant: Instant) -> Moment {
    nanos(instant.saturating_duration_since(*EPOCH))
}

pub fn after(delay: Duration) -> Moment {
    match nanos(delay) {
        NEVER => NEVER,
        delay => now().saturating_add(delay),
    }
}

/// Most waits have no deadline, and those never read the clock.
#[inline]
pub fn has_passed(due: Moment) -> bool {
    due != NEVER && due <= now()
}

/// How long it is until `due`, if that ever comes.
pub fn until(due: Moment) -> Option<Duration> {
    (due != NEVER).then(|| Duration::from_nanos(due.saturating_sub(now())))
}

pub fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(NEVER)
}

pub fn millisecond(moment: Moment) -> u64 {
    moment / 1_000_000
}
