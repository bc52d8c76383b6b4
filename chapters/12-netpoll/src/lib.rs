//! A runtime for tasks: functions that look as if they block, and share a few threads.
//!
//! It leaves these to the finished runtime: a message when a stack overflows, destructors that
//! wait during a panic, and cleaning up the tasks that outlive [`run`].

mod idle;
pub mod net;
mod net_fd;
pub mod netpoll;
mod processor;
mod scheduler;
mod time;
mod worker;

use ch06_edge_triggered::poller;
use ch09_timers::timers;
use ch10_poller_thread::{doorbell, poll_desc, task, wait_slot};
use ch11_work_stealing::{global_queue, run_queue};

pub use scheduler::{run, spawn, try_spawn, unpark, yield_now};
pub use time::sleep;
