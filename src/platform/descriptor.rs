//! The things done to a socket's descriptor that differ between kernels.

use std::fs::File;
use std::io::{self, IoSlice};
use std::ops::Deref;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::FileStat;
use socket2::SockRef;

use super::process::without_forking;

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

/// Says `WouldBlock` if a read would wait. It takes nothing, and needs no flag.
pub fn check_readable(fd: impl AsFd) -> io::Result<()> {
    let count = poll(&mut [PollFd::new(fd.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO)?;
    if count > 0 { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
}

/// macOS does not report that the last writer of a named FIFO has closed it. Only a read finds
/// that out. A pipe that has no name has no device either.
pub fn hides_its_end(stat: &FileStat) -> bool {
    cfg!(target_os = "macos") && stat.st_mode & libc::S_IFMT == libc::S_IFIFO && stat.st_dev != 0
}

/// Opens a pipe or a terminal again, with flags of its own. Only Linux can.
pub fn reopen_blocking(fd: BorrowedFd) -> io::Result<File> {
    if !cfg!(target_os = "linux") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mode = fcntl(fd, FcntlArg::F_GETFL)? & libc::O_ACCMODE;
    let file = File::options()
        .read(mode != libc::O_WRONLY)
        .write(mode != libc::O_RDONLY)
        // Opening a FIFO would otherwise wait for its other end.
        .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
        .open(format!("/proc/self/fd/{}", fd.as_raw_fd()))?;
    SockRef::from(&file).set_nonblocking(false)?;
    Ok(file)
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
        match without_forking(|| Errno::result(replace())) {
            Err(Errno::EINTR | Errno::EBUSY) => {}
            result => return Ok(result.map(drop)?),
        }
    }
}

/// macOS refuses a call for more than `INT_MAX` bytes. Go's limit is the same as ours.
const MOST_BYTES: usize = 1 << 30;

/// As much of `bytes` as one call takes. The caller comes back with the rest.
pub fn clip(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(MOST_BYTES)]
}

pub fn clip_mut(buffer: &mut [u8]) -> &mut [u8] {
    let length = buffer.len().min(MOST_BYTES);
    &mut buffer[..length]
}

/// If the buffers are together too much for one call, the first that is not empty, to go alone.
pub fn one_at_a_time(buffers: &[impl Deref<Target = [u8]>]) -> Option<usize> {
    let total = buffers.iter().map(|buffer| buffer.len()).fold(0, usize::saturating_add);
    buffers.iter().position(|buffer| total > MOST_BYTES && !buffer.is_empty())
}

/// std would use `writev`, which raises SIGPIPE if the peer has gone.
pub fn send_vectored(socket: BorrowedFd, buffers: &[IoSlice]) -> io::Result<usize> {
    /// `IOV_MAX`, on all three kernels. The caller comes back with the rest.
    const MAX_BUFFERS: usize = 1024;
    let flags = if cfg!(target_os = "macos") { 0 } else { libc::MSG_NOSIGNAL };
    SockRef::from(&socket)
        .send_vectored_with_flags(&buffers[..buffers.len().min(MAX_BUFFERS)], flags)
}
