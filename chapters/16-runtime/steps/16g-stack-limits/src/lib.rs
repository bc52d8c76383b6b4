//! A runtime for tasks: functions that look as if they block, and share a few threads.

mod blocking;
mod clock;
pub mod fs;
mod housekeeper;
mod job;
pub mod net;
mod net_fd;
mod netpoll;
mod platform;
mod runtime;
mod scheduler;
mod scope;
mod spawn;
mod stack;
pub mod sync;
mod task;
mod threads;
mod time;
mod wait_list;

pub use blocking::blocking;
pub use runtime::Runtime;
pub use scheduler::preempt::yield_now;
pub use scope::{Scope, ScopedJoinHandle, scope};
pub use spawn::{JoinHandle, spawn, try_spawn};
pub use time::sleep;
