//! Questions about the time.

use std::time::{Duration, Instant};

/// The deadline that is `time` from now. A time too long to add is for ever.
pub fn after(time: Duration) -> Option<Instant> {
    if time == Duration::MAX { None } else { Instant::now().checked_add(time) }
}

/// Most waits have no deadline, and those never read the clock.
pub fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}
