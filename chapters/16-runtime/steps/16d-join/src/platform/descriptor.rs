//! The things done to a socket's descriptor that differ between kernels.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use nix::errno::Errno;
use socket2::SockRef;

/// Makes a socket nonblocking, and makes a write to a dead peer an error and not a signal.
///
/// Nothing is assumed of how it was made: macOS has no `SOCK_NONBLOCK`, and an accepted socket
/// may inherit the flag on the BSDs but not on Linux.
pub fn prepare(socket: BorrowedFd) -> io::Result<()> {
    let socket = SockRef::from(&socket);
    // Elsewhere std passes `MSG_NOSIGNAL`. macOS refuses any option once the peer has reset.
    #[cfg(target_os = "macos")]
    let _ = socket.set_nosigpipe(true);
    socket.set_nonblocking(true)
}

/// Closes what `victim` refers to and makes it refer to `placeholder`, in one step. The number is
/// never free, so a call that is under way cannot reach some other socket by it.
pub fn replace(victim: BorrowedFd, placeholder: BorrowedFd) -> io::Result<()> {
    let (from, to) = (placeholder.as_raw_fd(), victim.as_raw_fd());
    // SAFETY: both descriptors are open before and after, so neither owner is left dangling.
    #[cfg(not(target_os = "macos"))]
    let replace = || unsafe { libc::dup3(from, to, libc::O_CLOEXEC) };
    // SAFETY: as above. macOS has no `dup3`, so the flag takes a second call.
    #[cfg(target_os = "macos")]
    let replace =
        || unsafe { libc::dup2(from, to).min(libc::fcntl(to, libc::F_SETFD, libc::FD_CLOEXEC)) };
    loop {
        match Errno::result(replace()) {
            Err(Errno::EINTR | Errno::EBUSY) => {}
            result => return Ok(result.map(drop)?),
        }
    }
}
