//! Ways for tasks to wait for each other. Each parks the task and leaves the thread free.
//! Plain threads may use them too.

mod alarm;
mod channel;
mod condvar;
mod context;
mod iter;
mod mutex;
mod once_lock;
mod rw_lock;
#[doc(hidden)]
pub mod select;
mod semaphore;
mod tickets;
mod wait_group;

pub use alarm::{after, tick};
pub use channel::{Receiver, SendTimeoutError, Sender, channel};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use context::{CancelGuard, Cause, Context, OnCancel};
pub use iter::{IntoIter, Iter};
pub use mutex::{Mutex, MutexGuard};
pub use once_lock::OnceLock;
pub use rw_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use semaphore::{OwnedPermit, Permit, Semaphore};
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
pub use wait_group::WaitGroup;

pub(crate) use channel::source::Source;
pub(crate) use tickets::Claim;
