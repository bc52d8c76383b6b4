//! Files. A disk is never "not ready" to epoll or kqueue, so each call goes through
//! [`blocking`](crate::blocking()), and there are no deadlines. Wrap the rest of [`std::fs`] in the
//! same way.

use std::fs::Metadata;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::path::Path;

use crate::blocking;
use crate::scheduler::preempt::grace::{after_write, not_before};
use crate::scheduler::preempt::safe_point;
use crate::task::Phase;

/// As [`std::fs::read`].
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    blocking(|| std::fs::read(path))
}

/// As [`std::fs::read_to_string`].
pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    blocking(|| std::fs::read_to_string(path))
}

/// As [`std::fs::write`].
pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    blocking(|| std::fs::write(path, contents))
}

/// As [`std::fs::File`]. For other ways of opening one, convert from that.
#[derive(Debug)]
pub struct File(std::fs::File);

impl File {
    /// Opens a file for reading.
    pub fn open(path: impl AsRef<Path>) -> io::Result<File> {
        blocking(|| std::fs::File::open(path)).map(File)
    }

    /// Opens a file for writing, and creates or empties it.
    pub fn create(path: impl AsRef<Path>) -> io::Result<File> {
        blocking(|| std::fs::File::create(path)).map(File)
    }

    /// Its size, times and permissions.
    pub fn metadata(&self) -> io::Result<Metadata> {
        blocking(|| self.0.metadata())
    }

    /// Cuts it short, or extends it with zeros.
    pub fn set_len(&self, size: u64) -> io::Result<()> {
        blocking(|| self.0.set_len(size))
    }

    /// Waits until what has been written is on the disk.
    pub fn sync_all(&self) -> io::Result<()> {
        blocking(|| self.0.sync_all())
    }
}

impl From<std::fs::File> for File {
    fn from(file: std::fs::File) -> File {
        File(file)
    }
}

/// Shutdown never cuts a write to a file short, even one that has to wait for a thread.
fn write_whole(length: usize, write: impl FnOnce() -> io::Result<usize>) -> io::Result<usize> {
    let count = not_before(Phase::Leaking, || blocking(write)).inspect_err(|_| safe_point())?;
    Ok(after_write(count, length))
}

macro_rules! file_io {
    ($($file:ty),*) => {$(
        impl Read for $file {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                blocking(|| (&self.0).read(buffer))
            }

            fn read_vectored(&mut self, buffers: &mut [io::IoSliceMut]) -> io::Result<usize> {
                blocking(|| (&self.0).read_vectored(buffers))
            }

            fn read_to_end(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
                blocking(|| (&self.0).read_to_end(buffer))
            }

            fn read_to_string(&mut self, buffer: &mut String) -> io::Result<usize> {
                blocking(|| (&self.0).read_to_string(buffer))
            }
        }

        impl Write for $file {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                write_whole(bytes.len(), || (&self.0).write(bytes))
            }

            fn write_vectored(&mut self, buffers: &[io::IoSlice]) -> io::Result<usize> {
                let length = buffers.iter().map(|buffer| buffer.len()).sum();
                write_whole(length, || (&self.0).write_vectored(buffers))
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }

        impl Seek for $file {
            fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
                blocking(|| (&self.0).seek(to))
            }
        }
    )*};
}
file_io!(File, &File);

impl AsFd for File {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl AsRawFd for File {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}
