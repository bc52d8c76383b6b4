//! Any descriptor that the poller can watch.

use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::sync::Arc;
use std::time::Instant;

use nix::sys::stat::fstat;

use crate::blocking::on_this_thread;
use crate::net_fd::{NetFd, after_read};
use crate::netpoll::poll_desc::Direction;
use crate::platform::descriptor::{hides_its_end, one_at_a_time};
use crate::task::status::WaitReason;

/// A pipe, a terminal or the like, whose calls park the task. Deadlines are as on a
/// [socket](crate::net). It sets `O_NONBLOCK`, which every copy of the descriptor shares, in any
/// process. The flag is cleared again when the last `Pollable` that shares it is dropped.
pub struct Pollable<T: AsFd> {
    pub(crate) fd: NetFd<Arc<T>>,
}

impl<T: AsFd> Pollable<T> {
    /// Registers `inner` with the calling task's runtime. A regular file is refused.
    pub fn new(inner: T) -> io::Result<Pollable<T>> {
        let stat = on_this_thread(|| fstat(&inner))?;
        // kqueue would accept one, and then a read would block all the same.
        if matches!(stat.st_mode & libc::S_IFMT, libc::S_IFREG | libc::S_IFDIR) {
            let message = "netpoller: a regular file cannot be polled; use netpoller::fs";
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        let mut fd = NetFd::watch(Arc::new(inner), WaitReason::Descriptor)?;
        // If no event will tell of the last writer's leaving, a reader must try now and then.
        fd.must_be_looked_at = hides_its_end(&stat);
        fd.keep_nonblocking(true)?;
        Ok(Pollable { fd })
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

/// Lends a descriptor to std's `File`, which knows how much each kernel takes in one call.
pub fn as_file<R>(descriptor: &impl AsFd, call: impl FnOnce(&File) -> R) -> R {
    // SAFETY: the descriptor is borrowed until we return, and the file never closes it.
    call(&ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor.as_fd().as_raw_fd()) }))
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
                self.read_with(|inner| as_file(inner, |mut file| file.read(buffer))).map(after_read)
            }

            fn read_vectored(&mut self, buffers: &mut [IoSliceMut]) -> io::Result<usize> {
                if let Some(first) = one_at_a_time(buffers) {
                    return self.read(&mut buffers[first]);
                }
                self.read_with(|inner| as_file(inner, |mut file| file.read_vectored(buffers)))
                    .map(after_read)
            }
        }

        impl<T: AsFd> Write for $pollable {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.fd.write(bytes.len(), |inner| as_file(inner, |mut file| file.write(bytes)))
            }

            fn write_vectored(&mut self, buffers: &[IoSlice]) -> io::Result<usize> {
                if let Some(first) = one_at_a_time(buffers) {
                    return self.write(&buffers[first]);
                }
                let length = buffers.iter().map(|buffer| buffer.len()).sum();
                self.fd.write(length, |inner| as_file(inner, |mut file| file.write_vectored(buffers)))
            }

            fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
                self.fd.write_all(bytes, |inner, rest| as_file(inner, |mut file| file.write(rest)))
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
    )*};
}
descriptor_io!(Pollable<T>, &Pollable<T>);
