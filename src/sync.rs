//! Ways for tasks to wait for each other. They park the task and not the thread, and plain threads
//! may use them too.

mod channel;
mod exchange;
mod mutex;
#[doc(hidden)]
pub mod select;
mod wait_group;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

pub use channel::{IntoIter, Iter, Receiver, Sender, channel};
pub use mutex::{Mutex, MutexGuard};
pub use wait_group::WaitGroup;
