//! The methods that all five kinds of socket share. Each kind is a newtype of `Arc<NetFd<_>>`.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use socket2::SockRef;

use super::net_fd::NetFd;
use crate::state::clock::{self, NEVER};
use crate::state::poll_desc::Side;

pub fn set_deadline<S: AsFd>(
    fd: &NetFd<S>,
    side: &Side,
    deadline: Option<Instant>,
) -> io::Result<()> {
    fd.set_limit(side, &side.deadline, deadline.map_or(NEVER, clock::at))
}

pub fn set_timeout<S: AsFd>(
    fd: &NetFd<S>,
    side: &Side,
    timeout: Option<Duration>,
) -> io::Result<()> {
    fd.set_limit(side, &side.timeout, timeout.map_or(Ok(NEVER), nonzero_nanos)?)
}

pub fn timeout(side: &Side) -> Option<Duration> {
    // Relaxed, since it guards no other memory.
    Some(side.timeout.load(Relaxed)).filter(|&nanos| nanos != NEVER).map(Duration::from_nanos)
}

/// std refuses a zero timeout, since to the kernel that would mean none at all.
pub fn nonzero_nanos(timeout: Duration) -> io::Result<u64> {
    if timeout.is_zero() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "cannot set a 0 duration timeout"));
    }
    Ok(clock::nanos(timeout))
}

/// std leaves room for only 128 clients to queue. The kernel trims this to its own maximum.
pub fn widen_backlog(listener: &impl AsFd) -> io::Result<()> {
    SockRef::from(listener).listen(i32::MAX)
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
                NetFd::new(socket).map($name)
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
            pub fn set_deadline(&self, deadline: Option<std::time::Instant>) -> io::Result<()> {
                self.set_read_deadline(deadline)?;
                common::set_deadline(&self.0, &self.0.desc.write, deadline)
            }

            /// Sets the moment from which reading or accepting fails, or clears it with `None`.
            pub fn set_read_deadline(&self, deadline: Option<std::time::Instant>) -> io::Result<()> {
                common::set_deadline(&self.0, &self.0.desc.read, deadline)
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
            pub fn set_write_deadline(
                &self,
                deadline: Option<std::time::Instant>,
            ) -> io::Result<()> {
                common::set_deadline(&self.0, &self.0.desc.write, deadline)
            }

            /// Limits how long each read may wait. As in std, zero is an error.
            pub fn set_read_timeout(&self, timeout: Option<std::time::Duration>) -> io::Result<()> {
                common::set_timeout(&self.0, &self.0.desc.read, timeout)
            }

            /// Limits how long each write may wait. As in std, zero is an error.
            pub fn set_write_timeout(
                &self,
                timeout: Option<std::time::Duration>,
            ) -> io::Result<()> {
                common::set_timeout(&self.0, &self.0.desc.write, timeout)
            }

            /// How long each read may wait.
            pub fn read_timeout(&self) -> io::Result<Option<std::time::Duration>> {
                self.0.call(|_| Ok(common::timeout(&self.0.desc.read)))
            }

            /// How long each write may wait.
            pub fn write_timeout(&self) -> io::Result<Option<std::time::Duration>> {
                self.0.call(|_| Ok(common::timeout(&self.0.desc.write)))
            }
        }
    };
}

/// `Read` and `Write`, for a stream that has a `receive` method.
macro_rules! stream_io {
    ($($stream:ty),*) => {$(
        impl io::Read for $stream {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                match buffer.len() {
                    // With no room, there is nothing to wait for.
                    0 => self.0.call(|_| Ok(0)),
                    room => self.receive(room, |mut socket| socket.read(buffer)),
                }
            }

            fn read_vectored(&mut self, buffers: &mut [io::IoSliceMut]) -> io::Result<usize> {
                match buffers.iter().all(|buffer| buffer.is_empty()) {
                    true => self.0.call(|_| Ok(0)),
                    false => self.0.read(|mut socket| socket.read_vectored(buffers)),
                }
            }
        }

        impl io::Write for $stream {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.write(|mut socket| socket.write(bytes))
            }

            fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
                self.0.write_all(bytes, |mut socket, rest| socket.write(rest))
            }

            fn write_vectored(&mut self, buffers: &[io::IoSlice]) -> io::Result<usize> {
                self.0.write(|socket| crate::platform::descriptor::send_vectored(std::os::fd::AsFd::as_fd(socket), buffers))
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
    )*};
}

pub(super) use {forward, socket, stream_io, time_limits};
