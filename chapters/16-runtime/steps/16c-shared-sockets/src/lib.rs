//! A runtime for tasks: functions that look as if they block, and share a few threads.

mod blocking;
mod clock;
pub mod fs;
pub mod net;
mod net_fd;
mod netpoll;
mod platform;
mod scheduler;
mod stack;
pub mod sync;
mod task;
mod time;
mod wait_list;

pub use blocking::blocking;
pub use scheduler::preempt::yield_now;
pub use scheduler::{run, spawn, try_spawn};
pub use time::sleep;
