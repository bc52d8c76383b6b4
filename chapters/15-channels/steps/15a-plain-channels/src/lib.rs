//! A runtime for tasks: functions that look as if they block, and share a few threads.
//!
//! It leaves these to the finished runtime: a message when a stack overflows, destructors that
//! wait during a panic, cleaning up the tasks that outlive [`run`], and a cap on threads.

mod blocking;
pub mod fs;
mod idle;
mod lease;
pub mod net;
mod net_fd;
mod preempt;
mod processor;
mod scheduler;
pub mod sync;
mod sysmon;
mod time;
mod worker;

use ch06_edge_triggered::poller;
use ch10_poller_thread::{poll_desc, task, wait_slot};
use ch11_work_stealing::{global_queue, run_queue};
use ch12_netpoll::netpoll;

pub use blocking::blocking;
pub use preempt::safe_point;
pub use scheduler::{run, spawn, try_spawn, unpark, yield_now};
pub use time::sleep;
