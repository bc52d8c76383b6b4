//! Process figures on macOS and FreeBSD.

use std::time::Duration;

use anyhow::{Context, Result};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::Figures;

pub fn figures(id: u32) -> Result<Figures> {
    let (mut system, pid) = (System::new(), Pid::from_u32(id));
    let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let process = system.process(pid).context("it has ended")?;
    let (threads, context_switches) = threads_and_switches(id).unzip();
    let cpu = Duration::from_millis(process.accumulated_cpu_time());
    Ok(Figures { memory: process.memory(), cpu, threads, context_switches })
}

pub fn cpu_time(id: u32) -> Result<Duration> {
    Ok(figures(id)?.cpu)
}

pub fn available_memory() -> Result<u64> {
    let mut system = System::new();
    system.refresh_memory();
    // sysinfo's `available_memory` takes macOS's compressed pages off a sum that never included
    // them, and so is zero on a busy Mac.
    Ok(system.total_memory().saturating_sub(system.used_memory()))
}

/// sysinfo has neither figure here, but the system's own libproc has both.
#[cfg(target_os = "macos")]
fn threads_and_switches(id: u32) -> Option<(u64, u64)> {
    let mut info = std::mem::MaybeUninit::<libc::proc_taskinfo>::uninit();
    let (id, size) = (id.try_into().ok()?, size_of_val(&info) as libc::c_int);
    // SAFETY: `info` has room for the `size` bytes that the call may write.
    let written = unsafe {
        libc::proc_pidinfo(id, libc::PROC_PIDTASKINFO, 0, info.as_mut_ptr().cast(), size)
    };
    // SAFETY: the call has filled in all of `info`.
    let info = (written == size).then(|| unsafe { info.assume_init() })?;
    Some((info.pti_threadnum.try_into().ok()?, info.pti_csw.try_into().ok()?))
}

/// The same record that `ps` reads.
#[cfg(target_os = "freebsd")]
fn threads_and_switches(id: u32) -> Option<(u64, u64)> {
    let name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, id.try_into().ok()?];
    let mut info = std::mem::MaybeUninit::<libc::kinfo_proc>::uninit();
    let mut size = size_of_val(&info);
    // SAFETY: `name` has four parts, and `info` has room for the `size` bytes that may be written.
    let status = unsafe {
        libc::sysctl(name.as_ptr(), 4, info.as_mut_ptr().cast(), &mut size, std::ptr::null(), 0)
    };
    // SAFETY: the call has filled in all of `info`.
    let info =
        (status == 0 && size == size_of_val(&info)).then(|| unsafe { info.assume_init() })?;
    Some((info.ki_numthreads.try_into().ok()?, info.ki_rusage.ru_nvcsw.try_into().ok()?))
}
