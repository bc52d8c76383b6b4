//! Process figures on Linux.

use std::time::Duration;

use anyhow::Result;
use nix::time::ClockId;
use nix::unistd::Pid;
use procfs::process::Process;
use procfs::{Current, Meminfo};

use super::Figures;

pub fn figures(id: u32) -> Result<Figures> {
    let process = Process::new(id.try_into()?)?;
    let status = process.status()?;
    // Linux counts switches for each thread. One that ends meanwhile has nothing to report.
    let threads = process.tasks()?.filter_map(|thread| thread.ok()?.status().ok());
    // The involuntary ones are left out: they say how busy the machine is with other things.
    let switches = threads.map(|thread| thread.voluntary_ctxt_switches);
    Ok(Figures {
        memory: status.vmrss.unwrap_or_default() * 1024,
        cpu: cpu_time(id)?,
        threads: Some(status.threads),
        context_switches: switches.sum(),
    })
}

/// The process's own clock counts nanoseconds; its statistics move in steps of 10 ms.
pub fn cpu_time(id: u32) -> Result<Duration> {
    Ok(ClockId::pid_cpu_clock_id(Pid::from_raw(id.try_into()?))?.now()?.into())
}

pub fn available_memory() -> Result<u64> {
    let memory = Meminfo::current()?;
    Ok(memory.mem_available.unwrap_or(memory.mem_free))
}
