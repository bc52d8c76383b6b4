//! A runtime for tasks: functions that look as if they block, and share a few threads.
//!
//! It leaves these to the finished runtime: a message when a stack overflows, destructors that
//! wait during a panic, and cleaning up the tasks that outlive [`run`].

pub mod doorbell;
mod global_queue;
pub mod net;
mod net_fd;
mod netpoll;
pub mod poll_desc;
mod poll_thread;
mod scheduler;
pub mod task;
mod time;
pub mod wait_slot;
mod worker;

use ch06_edge_triggered::poller;
use ch07_coroutines::coroutine;
use ch09_timers::timers;

pub use scheduler::{run, spawn, try_spawn, unpark, yield_now};
pub use time::sleep;
