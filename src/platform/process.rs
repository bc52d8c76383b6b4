//! What differs between kernels in starting a child, and in waiting for it.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::sync::RwLock;

/// macOS makes a descriptor close-on-exec in a second call. A child that was started between the
/// two would keep it, and a pipe or a connection would then never end. This is Go's `ForkLock`.
static FORKING: RwLock<()> = RwLock::new(());
const TAKES_TWO_CALLS: bool = cfg!(target_os = "macos");

/// Starts no child while `open`, which must not wait, makes a descriptor.
pub fn without_forking<T>(open: impl FnOnce() -> T) -> T {
    let _shared = TAKES_TWO_CALLS.then(|| FORKING.read());
    open()
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let _alone = TAKES_TWO_CALLS.then(|| FORKING.write());
    command.spawn()
}

/// A child's exit, as a descriptor that becomes readable. This does not reap the child.
#[cfg(target_os = "linux")]
pub fn watch_exit(child: u32) -> io::Result<OwnedFd> {
    // SAFETY: the call takes no pointer, and nothing else owns a new descriptor.
    unsafe {
        let pidfd = nix::errno::Errno::result(libc::syscall(libc::SYS_pidfd_open, child, 0))?;
        Ok(std::os::fd::FromRawFd::from_raw_fd(pidfd as i32))
    }
}

/// A kqueue of its own, which is readable while it has an event to give.
#[cfg(not(target_os = "linux"))]
pub fn watch_exit(child: u32) -> io::Result<OwnedFd> {
    use nix::sys::event::{EvFlags, EventFilter, FilterFlag, KEvent, Kqueue};
    let (queue, filter) = (Kqueue::new()?, EventFilter::EVFILT_PROC);
    let exit = KEvent::new(child as usize, filter, EvFlags::EV_ADD, FilterFlag::NOTE_EXIT, 0, 0);
    queue.kevent(&[exit], &mut [], None)?;
    Ok(queue.into())
}
