//! A runtime for tasks: functions that look as if they block, and share a thread.
//!
//! It leaves these to the finished runtime: a message when a stack overflows, destructors that
//! wait during a panic, and cleaning up the tasks that outlive [`run`].

pub mod net;
mod net_fd;
mod netpoll;
mod poll_desc;
mod scheduler;
pub mod task;
mod time;
pub mod timers;
mod wait_slot;

use ch06_edge_triggered::poller;
use ch07_coroutines::coroutine;

pub use scheduler::{run, spawn, try_spawn, unpark, yield_now};
pub use time::sleep;
