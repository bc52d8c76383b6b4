//! Waiting for one of a semaphore's permits. A mutex, a turn at a socket and the right to block a
//! thread are all this.

use super::park::{park_until, safe_point, waker};
use super::ready::wake;
use super::shutdown::unwind_if_stopping;
use crate::state::clock::{Moment, NEVER, has_passed};
use crate::state::status::Wait;
use crate::state::waker::Waker;
use crate::structures::semaphore::{Outcome, Semaphore};

/// Goes back to its semaphore when dropped.
pub struct Permit<'a>(&'a Semaphore<Waker>);

impl<'a> Permit<'a> {
    pub fn try_acquire(semaphore: &'a Semaphore<Waker>) -> Option<Permit<'a>> {
        semaphore.try_acquire().then(|| Permit(semaphore))
    }

    #[inline]
    pub fn acquire(semaphore: &'a Semaphore<Waker>, wait: Wait) -> Permit<'a> {
        safe_point();
        Permit::try_acquire(semaphore)
            .or_else(|| Permit::wait(semaphore, NEVER, wait))
            .expect("only a deadline ends the wait")
    }

    /// Queues for a permit, and gives up at `due`.
    #[cold]
    pub fn wait(semaphore: &'a Semaphore<Waker>, due: Moment, wait: Wait) -> Option<Permit<'a>> {
        let mut has_lost_once = false;
        while let Some(key) = semaphore.enqueue(waker(), has_lost_once) {
            park_until(due, wait);
            match semaphore.withdraw(key) {
                Outcome::Granted => break,
                Outcome::Invited if semaphore.try_acquire() => break,
                Outcome::Invited => has_lost_once = true,
                Outcome::Nothing => {}
            }
            safe_point();
            if has_passed(due) {
                return None;
            }
        }
        let permit = Permit(semaphore);
        // The last holder may have let go only because shutdown unwound it.
        unwind_if_stopping();
        Some(permit)
    }
}

impl Drop for Permit<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(waiter) = self.0.release() {
            wake(waiter);
        }
    }
}
