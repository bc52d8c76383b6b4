//! Ways for tasks to wait for each other. Each parks the task and leaves the thread free.
//!
//! There is no new mechanism here. A task waits in a slot, as it does for a socket, and another
//! task notifies the slot where the poller would have.

mod channel;
mod mutex;
mod tickets;
mod wait_group;
mod waker;

pub use channel::{Receiver, Sender, channel};
pub use mutex::{Mutex, MutexGuard};
pub use wait_group::WaitGroup;
