//! The loop that makes a nonblocking call look like a blocking one.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;

use socket2::SockRef;

use crate::yield_now;

/// A socket that is always ready never says `EAGAIN`, so its task also yields after this many calls.
const CALLS_PER_TURN: u32 = 64;

/// A nonblocking socket and what it takes to wait for it: Go's `netFD`.
pub struct NetFd<S: AsFd> {
    pub socket: S,
    calls: Cell<u32>,
}

impl<S: AsFd> NetFd<S> {
    pub fn new(socket: S) -> io::Result<NetFd<S>> {
        SockRef::from(&socket).set_nonblocking(true)?;
        Ok(NetFd { socket, calls: Cell::new(0) })
    }

    /// Makes `call` until it has something other than `EAGAIN` to say.
    pub fn retry<T>(&self, mut call: impl FnMut(&S) -> io::Result<T>) -> io::Result<T> {
        self.calls.update(|calls| calls.wrapping_add(1));
        if self.calls.get().is_multiple_of(CALLS_PER_TURN) {
            yield_now();
        }
        loop {
            match call(&self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => yield_now(),
                result => return result,
            }
        }
    }
}
