//! Ways for tasks to wait for each other. Each parks the task and leaves the thread free.
//! Plain threads may use them too.

mod alarm;
mod channel;
mod context;
mod mutex;
#[doc(hidden)]
pub mod select;
mod tickets;
mod wait_group;

pub use alarm::{after, tick};
pub use channel::{Receiver, Sender, channel};
pub use context::{CancelGuard, Cause, Context, OnCancel};
pub use mutex::{Mutex, MutexGuard};
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
pub use wait_group::WaitGroup;
