//! What the operating system knows about a process.

use std::time::Duration;

use anyhow::{Context, Result};

#[cfg_attr(target_os = "linux", path = "figures/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "figures/bsd.rs")]
mod platform;

/// One reading. A figure that this platform does not report is `None`, never zero.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// Resident memory, in bytes. It leaves out what the kernel holds for the process.
    pub memory: u64,
    /// CPU time so far, over all threads: exact on Linux, in whole milliseconds elsewhere.
    pub cpu: Duration,
    /// How many threads there are.
    pub threads: Option<u64>,
    /// How often a thread has left its core. Linux and FreeBSD count the times that one went to
    /// sleep (Linux only for threads still alive); macOS also counts being pushed off by another.
    pub context_switches: Option<u64>,
}

impl Figures {
    /// Reads the figures of the process with this id.
    pub fn of(id: u32) -> Result<Figures> {
        platform::figures(id).with_context(|| format!("cannot measure process {id}"))
    }

    pub(crate) fn cpu_time_of(id: u32) -> Result<Duration> {
        platform::cpu_time(id).with_context(|| format!("cannot measure process {id}"))
    }
}

/// How many bytes of memory the machine could give out now without swapping.
pub fn available_memory() -> Result<u64> {
    platform::available_memory()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_is_touched_shows_up_and_takes_cpu_time() {
        let before = Figures::of(std::process::id()).unwrap();
        let ballast = std::hint::black_box(vec![1_u8; 128 << 20]);
        let after = Figures::of(std::process::id()).unwrap();
        assert!(after.memory > before.memory + ballast.len() as u64 / 2);
        assert!(after.cpu > before.cpu);
    }
}
