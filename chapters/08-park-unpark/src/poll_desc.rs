//! Where a socket's events meet the tasks that are waiting for them.

use std::rc::Rc;

use crate::wait_slot::WaitSlot;

/// Which way a call moves bytes. Accepting counts as reading.
#[derive(Clone, Copy)]
pub enum Direction {
    Read,
    Write,
}

/// One for each socket, for its whole life: Go's `pollDesc`. It has room for one reader and one
/// writer. Queueing more than that is left to the finished runtime.
#[derive(Default)]
pub struct PollDesc {
    slots: [Rc<WaitSlot>; 2],
}

impl PollDesc {
    pub fn slot(&self, direction: Direction) -> &Rc<WaitSlot> {
        &self.slots[direction as usize]
    }
}
