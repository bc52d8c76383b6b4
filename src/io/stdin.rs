//! Standard input. It is the shell's too, so it must stay blocking: we wait first, and then read.

use std::io::{self, BufRead, BufReader, IoSliceMut, Read};
use std::iter;
use std::sync::LazyLock;

use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::stat::fstat;

use super::as_file;
use crate::blocking::{blocking, on_this_thread};
use crate::net_fd::NetFd;
use crate::netpoll::poll_desc::Direction;
use crate::platform::descriptor::{check_readable, hides_its_end};
use crate::sync::Mutex;
use crate::task::status::WaitReason;

static BUFFER: LazyLock<Mutex<BufReader<Unbuffered>>> =
    LazyLock::new(|| Mutex::new(BufReader::new(Unbuffered)));

/// A handle to standard input. All share one buffer, which is not the same as std's.
#[derive(Debug)]
pub struct Stdin(());

/// As [`std::io::stdin`]. It may be a terminal, a pipe or a file.
pub fn stdin() -> Stdin {
    Stdin(())
}

impl Stdin {
    /// As [`BufRead::read_line`].
    pub fn read_line(&self, line: &mut String) -> io::Result<usize> {
        BUFFER.lock().read_line(line)
    }

    /// As [`BufRead::lines`].
    pub fn lines(self) -> impl Iterator<Item = io::Result<String>> {
        iter::from_fn(|| (&mut *BUFFER.lock()).lines().next())
    }
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        BUFFER.lock().read(buffer)
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut]) -> io::Result<usize> {
        BUFFER.lock().read_vectored(buffers)
    }

    // These three keep the lock throughout, so that no other reader takes bytes from the middle.
    fn read_exact(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        BUFFER.lock().read_exact(buffer)
    }

    fn read_to_end(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        BUFFER.lock().read_to_end(buffer)
    }

    fn read_to_string(&mut self, buffer: &mut String) -> io::Result<usize> {
        BUFFER.lock().read_to_string(buffer)
    }
}

struct Unbuffered;

impl Read for Unbuffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // As in std, an input that is not open for reading is empty. `nohup` leaves it so.
        if !on_this_thread(is_open_for_reading) {
            return Ok(0);
        }
        // A file is always ready. If we cannot poll, the read below does the waiting.
        if on_this_thread(is_worth_polling)
            && let Ok(input) = NetFd::watch(io::stdin(), WaitReason::Descriptor)
        {
            input.retry(Direction::Read, |input| check_readable(input))?;
        }
        // It may be a disk, or another process may have got there first.
        blocking(|| as_file(&io::stdin(), |mut file| file.read(buffer)))
    }
}

fn is_open_for_reading() -> bool {
    fcntl(io::stdin(), FcntlArg::F_GETFL).is_ok_and(|it| it & libc::O_ACCMODE != libc::O_WRONLY)
}

fn is_worth_polling() -> bool {
    check_readable(io::stdin()).is_err() && fstat(io::stdin()).is_ok_and(|it| !hides_its_end(&it))
}
