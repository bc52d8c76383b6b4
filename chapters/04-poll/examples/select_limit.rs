//! `select(2)`, the older call, and why this chapter does not use it.
//!
//! Its set of descriptors is a bitmap of 1,024 bits, indexed by the descriptor's number. What
//! matters is not how many sockets you watch but how large their numbers are.

use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use nix::sys::select::{FD_SETSIZE, FdSet, select};

fn main() -> io::Result<()> {
    let (quiet, _quiet_peer) = UnixStream::pair()?;
    let (busy, mut busy_peer) = UnixStream::pair()?;
    busy_peer.write_all(b"hello")?;

    let mut readable = FdSet::new();
    readable.insert(quiet.as_fd());
    readable.insert(busy.as_fd());
    println!("asking about descriptors {:?}", numbers(&readable));
    select(None, &mut readable, None, None, None)?;
    println!("select overwrote the set with the ready ones: {:?}", numbers(&readable));

    let bytes = size_of::<FdSet>();
    println!("the set is {bytes} bytes, one bit for each descriptor below {FD_SETSIZE}");
    println!("descriptor {FD_SETSIZE} has no bit: nix panics, and C writes past the end");
    Ok(())
}

fn numbers(set: &FdSet) -> Vec<i32> {
    set.fds(None).map(|fd| fd.as_raw_fd()).collect()
}
