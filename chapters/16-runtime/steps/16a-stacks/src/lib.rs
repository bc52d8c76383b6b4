//! A runtime for tasks: functions that look as if they block, and share a few threads.

mod blocking;
pub mod fs;
mod idle;
mod lease;
pub mod net;
mod net_fd;
mod netpoll;
mod platform;
mod preempt;
mod processor;
mod scheduler;
mod stack;
pub mod sync;
mod sysmon;
mod task;
mod time;
mod worker;

use ch06_edge_triggered::poller;
use ch11_work_stealing::run_queue;
use netpoll::poll_desc;
use scheduler::global_queue;
use task::wait_slot;

pub use blocking::blocking;
pub use preempt::safe_point;
pub use scheduler::{run, spawn, try_spawn, unpark, yield_now};
pub use time::sleep;
