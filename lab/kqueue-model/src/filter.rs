//! The read and write filters: is this descriptor ready now, and by how much?

use std::ffi::c_int;
use std::os::fd::RawFd;

use libc::{EPOLLERR, EPOLLHUP, EPOLLIN, EPOLLOUT, EPOLLRDHUP};

/// Which of a descriptor's two filters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
}

/// What a filter that fires has to say.
pub struct Report {
    pub data: isize,
    pub eof: bool,
}

impl Direction {
    pub const BOTH: [Direction; 2] = [Direction::Read, Direction::Write];

    /// The bits that make this filter fire. `poll` gives them the same values as epoll.
    pub fn interest(self) -> i32 {
        EPOLLERR
            | EPOLLHUP
            | match self {
                Direction::Read => EPOLLIN | EPOLLRDHUP,
                Direction::Write => EPOLLOUT,
            }
    }

    /// Runs the filter.
    pub fn run(self, fd: RawFd) -> Option<Report> {
        let ready = poll_now(fd, self.interest()) & self.interest();
        (ready != 0).then(|| match self {
            Direction::Read => {
                Report { data: readable(fd) as isize, eof: ready & (EPOLLRDHUP | EPOLLHUP) != 0 }
            }
            Direction::Write => {
                // A pipe whose reader has left shows only an error; on a socket, that is not EOF.
                let broken_pipe = ready & EPOLLERR != 0 && pipe_size(fd).is_some();
                Report { data: room(fd) as isize, eof: ready & EPOLLHUP != 0 || broken_pipe }
            }
        })
    }

    /// How many bytes have ever moved this way on a TCP connection. epoll has one edge for both
    /// directions, and this count tells whose edge it was.
    pub fn progress(self, fd: RawFd) -> Option<u64> {
        // `tcpi_bytes_acked` and `tcpi_bytes_received`, which `libc::tcp_info` lacks on glibc.
        tcp_info(fd, if self == Direction::Write { 120 } else { 128 }).map(u64::from_ne_bytes)
    }
}

fn poll_now(fd: RawFd, interest: i32) -> i32 {
    let mut entry = libc::pollfd { fd, events: interest as i16, revents: 0 };
    // With one entry and no wait, only a signal makes the call fail.
    // SAFETY: `entry` is one `pollfd`, and outlives the call.
    while unsafe { libc::poll(&mut entry, 1, 0) } == -1
        && std::io::Error::last_os_error().raw_os_error() == Some(libc::EINTR)
    {}
    entry.revents.into()
}

fn readable(fd: RawFd) -> c_int {
    // A listener has no byte count. For TCP, `tcpi_unacked` holds the length of its queue.
    let queued_clients = || tcp_info(fd, 24).map(c_int::from_ne_bytes);
    byte_count(fd, libc::FIONREAD).or_else(queued_clients).unwrap_or(1)
}

fn room(fd: RawFd) -> c_int {
    let (size, used) = match socket_option(fd, libc::SOL_SOCKET, libc::SO_SNDBUF, 0) {
        Some(size) => (Some(c_int::from_ne_bytes(size)), byte_count(fd, libc::TIOCOUTQ)),
        None => (pipe_size(fd), byte_count(fd, libc::FIONREAD)),
    };
    (size.unwrap_or(1) - used.unwrap_or(0)).max(0)
}

fn pipe_size(fd: RawFd) -> Option<c_int> {
    // SAFETY: the call takes no pointer and changes nothing.
    super::check(unsafe { libc::fcntl(fd, libc::F_GETPIPE_SZ) }).ok()
}

fn byte_count(fd: RawFd, request: libc::Ioctl) -> Option<c_int> {
    let mut count: c_int = 0;
    // SAFETY: both requests that this file makes store one `int`.
    (unsafe { libc::ioctl(fd, request, &mut count) } == 0).then_some(count)
}

fn tcp_info<const N: usize>(fd: RawFd, offset: usize) -> Option<[u8; N]> {
    socket_option(fd, libc::IPPROTO_TCP, libc::TCP_INFO, offset)
}

/// The `N` bytes at `offset` in an option's value, if the value is that long.
fn socket_option<const N: usize>(
    fd: RawFd,
    level: c_int,
    name: c_int,
    offset: usize,
) -> Option<[u8; N]> {
    let mut value = vec![0_u8; offset + N];
    let mut length = value.len() as libc::socklen_t;
    // SAFETY: `value` has room for `length` bytes.
    let result =
        unsafe { libc::getsockopt(fd, level, name, value.as_mut_ptr().cast(), &mut length) };
    super::check(result).ok()?;
    value.get(offset..length as usize)?.try_into().ok()
}
