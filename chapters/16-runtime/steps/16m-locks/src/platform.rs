//! Whatever differs between CPUs and kernels. No other folder has a `cfg(target…)`.

pub mod descriptor;
pub mod memory;
pub mod poller;
pub mod thread;

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub use aarch64::{first_frame, prefetch, switch};

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::{first_frame, prefetch, switch};
