//! The methods that all five kinds of socket share. Each kind is a newtype of `Arc<NetFd<_>>`.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::time::Duration;

use socket2::SockRef;

use crate::net_fd::NetFd;
use crate::netpoll::poll_desc::Direction;

/// std refuses a zero timeout, since to the kernel that would mean none at all.
pub fn nonzero(timeout: Option<Duration>) -> io::Result<Option<Duration>> {
    if timeout == Some(Duration::ZERO) {
        return Err(io::Error::new(ErrorKind::InvalidInput, "cannot set a 0 duration timeout"));
    }
    Ok(timeout)
}

/// The kernel's own timeouts do nothing for a socket that never waits, so they become ours.
pub fn keep_timeouts(fd: &NetFd<impl AsFd>) -> io::Result<()> {
    let read = fd.call(|socket| SockRef::from(socket).read_timeout())?;
    let write = fd.call(|socket| SockRef::from(socket).write_timeout())?;
    fd.change_limits(Direction::Read, |limits| limits.timeout = read)?;
    fd.change_limits(Direction::Write, |limits| limits.timeout = write)
}

/// Passes methods that never wait on to the std socket inside.
macro_rules! forward {
    ($std:ty { $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* }) => {$(
        #[doc = concat!("As [`", stringify!($std), "::", stringify!($name), "`].")]
        pub fn $name(&self, $($argument: $type),*) -> io::Result<$result> {
            self.0.call(|socket| socket.$name($($argument),*))
        }
    )*};
}

/// What every socket has.
macro_rules! socket {
    ($name:ident, $std:ty) => {
        impl $name {
            /// Makes a std socket nonblocking, and registers it with the calling task's runtime.
            pub fn from_std(socket: $std) -> io::Result<$name> {
                let fd = NetFd::new(socket)?;
                common::keep_timeouts(&fd)?;
                Ok($name(fd.into()))
            }

            /// Another handle to the same socket, with the same descriptor, deadlines and timeouts.
            pub fn try_clone(&self) -> io::Result<$name> {
                self.0.call(|_| Ok($name(self.0.clone())))
            }

            /// Closes the socket now, and fails the calls that are parked on it. A second `close`
            /// fails too. The descriptor's number stays in use until the last handle is dropped.
            pub fn close(&self) -> io::Result<()> {
                self.0.close()
            }

            /// Sets the deadline for every kind of call, or clears it with `None`.
            pub fn set_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
                self.set_read_deadline(deadline)?;
                self.0.change_limits(Direction::Write, |limits| limits.deadline = deadline)
            }

            /// Sets the moment from which reading or accepting fails, or clears it with `None`.
            pub fn set_read_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
                self.0.change_limits(Direction::Read, |limits| limits.deadline = deadline)
            }

            common::forward!($std { fn take_error() -> Option<io::Error>; });
        }

        impl std::os::fd::AsFd for $name {
            fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
                self.0.socket.as_fd()
            }
        }

        impl std::os::fd::AsRawFd for $name {
            fn as_raw_fd(&self) -> std::os::fd::RawFd {
                self.0.socket.as_raw_fd()
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.socket.fmt(formatter)
            }
        }
    };
}

/// What a socket that carries data has.
macro_rules! time_limits {
    ($name:ident) => {
        impl $name {
            /// Sets the moment from which writing fails, or clears it with `None`.
            pub fn set_write_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
                self.0.change_limits(Direction::Write, |limits| limits.deadline = deadline)
            }

            /// Limits how long each read may wait. As in std, zero is an error.
            pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
                let timeout = common::nonzero(timeout)?;
                self.0.change_limits(Direction::Read, |limits| limits.timeout = timeout)
            }

            /// Limits how long each write may wait. As in std, zero is an error.
            pub fn set_write_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
                let timeout = common::nonzero(timeout)?;
                self.0.change_limits(Direction::Write, |limits| limits.timeout = timeout)
            }

            /// How long each read may wait.
            pub fn read_timeout(&self) -> io::Result<Option<Duration>> {
                self.0.call(|_| Ok(self.0.desc.limits(Direction::Read).timeout))
            }

            /// How long each write may wait.
            pub fn write_timeout(&self) -> io::Result<Option<Duration>> {
                self.0.call(|_| Ok(self.0.desc.limits(Direction::Write).timeout))
            }
        }
    };
}

/// `Read` and `Write`, for a stream.
macro_rules! stream_io {
    ($($stream:ty),*; short_read_means_empty = $means_empty:literal) => {$(
        impl io::Read for $stream {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                let buffer = descriptor::clip_mut(buffer);
                let count = match buffer.len() {
                    // With no room, there is nothing to wait for.
                    0 => self.0.call(|_| Ok(0)),
                    room if $means_empty => self.0.read_stream(room, |mut socket| socket.read(buffer)),
                    _ => self.0.retry(Direction::Read, |mut socket| socket.read(buffer)),
                };
                count.map(after_read)
            }

            fn read_vectored(&mut self, buffers: &mut [io::IoSliceMut]) -> io::Result<usize> {
                if let Some(first) = descriptor::one_at_a_time(buffers) {
                    return self.read(&mut buffers[first]);
                }
                let count = match buffers.iter().all(|buffer| buffer.is_empty()) {
                    true => self.0.call(|_| Ok(0)),
                    false => self.0.retry(Direction::Read, |mut socket| socket.read_vectored(buffers)),
                };
                count.map(after_read)
            }
        }

        impl io::Write for $stream {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.write(bytes.len(), |mut socket| socket.write(descriptor::clip(bytes)))
            }

            fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
                self.0.write_all(bytes, |mut socket, rest| socket.write(descriptor::clip(rest)))
            }

            fn write_vectored(&mut self, buffers: &[io::IoSlice]) -> io::Result<usize> {
                if let Some(first) = descriptor::one_at_a_time(buffers) {
                    return self.write(&buffers[first]);
                }
                let socket = std::os::fd::AsFd::as_fd(self);
                let length = buffers.iter().map(|buffer| buffer.len()).sum();
                self.0.write(length, |_| descriptor::send_vectored(socket, buffers))
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
    )*};
}

pub(super) use {forward, socket, stream_io, time_limits};
