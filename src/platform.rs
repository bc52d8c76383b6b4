//! Layer 1: everything that differs between CPUs and kernels. No other layer has a `cfg(target…)`.

pub mod descriptor;
pub mod overflow;
pub mod poller;
pub mod stack_cache;
pub mod stack_pool;
mod stack_slab;

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub use aarch64::{first_frame, switch};

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::{first_frame, switch};
