//! Any descriptor that the poller can watch.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::Instant;

use nix::sys::stat::fstat;
use nix::unistd;
use socket2::SockRef;

use crate::blocking::on_this_thread;
use crate::net::net_fd::NetFd;
use crate::netpoll::poll_desc::Direction;
use crate::task::status::WaitReason;

/// A pipe, a terminal or the like, whose calls park the task. Deadlines are as on a
/// [socket](crate::net). Being nonblocking is shared with every copy of the descriptor, in any
/// process, so it is undone when this is dropped.
pub struct Pollable<T: AsFd> {
    fd: NetFd<Arc<T>>,
    was_blocking: bool,
}

impl<T: AsFd> Pollable<T> {
    /// Registers `inner` with the calling task's runtime. A regular file is refused.
    pub fn new(inner: T) -> io::Result<Pollable<T>> {
        let (kind, is_nonblocking) = on_this_thread(|| {
            io::Result::Ok((fstat(&inner)?.st_mode, SockRef::from(&inner).nonblocking()?))
        })?;
        // kqueue would accept one, and then a read would block all the same.
        if matches!(kind & libc::S_IFMT, libc::S_IFREG | libc::S_IFDIR) {
            let message = "netpoller: a regular file cannot be polled; use netpoller::fs";
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        let fd = NetFd::watch(Arc::new(inner), WaitReason::Descriptor)?;
        on_this_thread(|| SockRef::from(&fd.socket).set_nonblocking(true))?;
        Ok(Pollable { fd, was_blocking: !is_nonblocking })
    }

    /// What is being polled.
    pub fn get_ref(&self) -> &T {
        &self.fd.socket
    }

    /// Stops polling it.
    pub fn into_inner(self) -> T {
        let inner = self.fd.socket.clone();
        drop(self);
        Arc::into_inner(inner).expect("the only other owner has been dropped")
    }

    /// Makes `call`, and again after each wait for input, until it does not say `WouldBlock`.
    pub fn read_with<R>(&self, mut call: impl FnMut(&T) -> io::Result<R>) -> io::Result<R> {
        self.fd.retry(Direction::Read, |inner| call(inner))
    }

    /// The same, but it waits for room.
    pub fn write_with<R>(&self, mut call: impl FnMut(&T) -> io::Result<R>) -> io::Result<R> {
        self.fd.retry(Direction::Write, |inner| call(inner))
    }

    /// After this moment reads fail, even one that is parked already.
    pub fn set_read_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
        self.fd.change_limits(Direction::Read, |limits| limits.deadline = deadline)
    }

    /// The same, for writes.
    pub fn set_write_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
        self.fd.change_limits(Direction::Write, |limits| limits.deadline = deadline)
    }
}

impl<T: AsFd> Drop for Pollable<T> {
    fn drop(&mut self) {
        if self.was_blocking {
            let _ = on_this_thread(|| SockRef::from(&self.fd.socket).set_nonblocking(false));
        }
    }
}

impl<T: AsFd> AsFd for Pollable<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.socket.as_fd()
    }
}

macro_rules! descriptor_io {
    ($($pollable:ty),*) => {$(
        impl<T: AsFd> Read for $pollable {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.read_with(|inner| Ok(unistd::read(inner, buffer)?))
            }
        }

        impl<T: AsFd> Write for $pollable {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.write_with(|inner| Ok(unistd::write(inner, bytes)?))
            }

            fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
                self.fd.write_all(bytes, |inner, rest| Ok(unistd::write(inner, rest)?))
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
    )*};
}
descriptor_io!(Pollable<T>, &Pollable<T>);
