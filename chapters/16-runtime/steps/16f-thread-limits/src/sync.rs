//! Ways for tasks to wait for each other. Each parks the task and leaves the thread free.
//! Plain threads may use them too.

mod channel;
mod mutex;
mod select;
mod tickets;
mod wait_group;

pub use channel::{Receiver, Sender, channel};
pub use mutex::{Mutex, MutexGuard};
#[doc(hidden)]
pub use select::{Receiving, Sending, select};
pub use wait_group::WaitGroup;
