//! A child's exit, as a descriptor that becomes readable. Neither kind reaps the child.

use std::io;
use std::os::fd::OwnedFd;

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
