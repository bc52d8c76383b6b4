//! A runtime for tasks: functions that look as if they block, and share a thread.
//!
//! It leaves these to the finished runtime: a message when a stack overflows, destructors that
//! wait during a panic, and cleaning up the tasks that outlive [`run`].

pub mod coroutine;
pub mod net;
mod net_fd;
mod scheduler;
mod time;

pub use scheduler::{run, spawn, try_spawn, yield_now};
pub use time::sleep;
