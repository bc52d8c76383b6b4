//! Files. epoll refuses them and kqueue cannot say that a read will not wait for the disk, so a
//! thread has to block.

use std::path::Path;
use std::{fs, io};

use crate::blocking;

/// Reads a whole file.
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    blocking(|| fs::read(path))
}

/// Creates or replaces a whole file.
pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    blocking(|| fs::write(path, contents))
}
