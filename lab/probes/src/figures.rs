//! What this process holds. The lab's own way of finding out would double the time of our build.

use anyhow::{Context, Result};

/// Resident memory, in bytes.
pub fn memory() -> Result<u64> {
    Ok(memory_stats::memory_stats().context("cannot measure memory")?.physical_mem as u64)
}

pub fn threads() -> Result<usize> {
    Ok(num_threads::num_threads().context("cannot count threads")?.get())
}
