//! One worker's way round the pool's lock, which a task would otherwise take three times: Go's
//! `stackcache` and `gFree`.

use std::cell::Cell;
use std::io;

use super::stack_pool::{Stack, StackPool};

/// How many reservations move between the pool and a cache at once.
const BATCH: usize = 32;

/// Every call must be given the same pool.
#[derive(Default)]
pub struct StackCache {
    /// Reservations that are not yet any task's.
    reservations: Cell<usize>,
    /// The stack of the task that ended last.
    last_used: Cell<Option<Stack>>,
}

impl StackCache {
    /// As [`StackPool::reserve`].
    #[inline]
    pub fn reserve(&self, pool: &StackPool) -> io::Result<()> {
        self.reservations.set(match self.reservations.get() {
            0 => pool.reserve().map(|()| pool.reserve_spares(BATCH))?,
            count => count - 1,
        });
        Ok(())
    }

    /// As [`StackPool::take`]. A task that gets our stack leaves us its reservation.
    #[inline]
    pub fn take(&self, pool: &StackPool) -> Stack {
        let Some(stack) = self.last_used.take() else { return pool.take() };
        self.reservations.update(|count| count + 1);
        stack
    }

    /// As [`StackPool::give_back`].
    ///
    /// # Safety
    ///
    /// The same as there.
    #[inline]
    pub unsafe fn give_back(&self, pool: &StackPool, stack: Stack) -> bool {
        if let Some(older) = self.last_used.replace(Some(stack)) {
            // SAFETY: it came in through this function, so the same was promised of it.
            return unsafe { pool.give_back(older) };
        }
        self.reservations.get() >= 2 * BATCH && pool.cancel(self.reservations.take())
    }

    /// Returns everything to the pool, and whether that now needs trimming.
    pub fn empty(&self, pool: &StackPool) -> bool {
        let reservations = self.reservations.take();
        // SAFETY: as in `give_back`.
        let by_stack = self.last_used.take().is_some_and(|stack| unsafe { pool.give_back(stack) });
        by_stack | (reservations > 0 && pool.cancel(reservations))
    }
}
