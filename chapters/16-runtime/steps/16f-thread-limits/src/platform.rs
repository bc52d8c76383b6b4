//! Whatever differs between CPUs and kernels. No other folder has a `cfg(target…)`.

pub mod descriptor;
pub mod memory;
pub mod thread;

pub use ch06_edge_triggered::poller;
pub use ch07_coroutines::coroutine::{first_frame, switch};
