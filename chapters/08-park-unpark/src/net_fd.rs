//! The loop that makes a nonblocking call look like a blocking one.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::rc::Rc;

use socket2::SockRef;

use crate::netpoll::Netpoll;
use crate::poll_desc::{Direction, PollDesc};
use crate::poller::Token;
use crate::{scheduler, yield_now};

/// A socket that is always ready never says `EAGAIN`, so its task also yields after this many calls.
const CALLS_PER_TURN: u32 = 64;

/// A nonblocking socket and what it takes to wait for it: Go's `netFD`.
pub struct NetFd<S: AsFd> {
    pub socket: S,
    netpoll: &'static Netpoll,
    token: Token,
    desc: Rc<PollDesc>,
    calls: Cell<u32>,
}

impl<S: AsFd> NetFd<S> {
    pub fn new(socket: S) -> io::Result<NetFd<S>> {
        SockRef::from(&socket).set_nonblocking(true)?;
        let netpoll = &scheduler::current().netpoll;
        let (token, desc) = netpoll.open(socket.as_fd())?;
        Ok(NetFd { socket, netpoll, token, desc, calls: Cell::new(0) })
    }

    /// Makes `call` until it has something other than `EAGAIN` to say.
    pub fn retry<T>(
        &self,
        direction: Direction,
        mut call: impl FnMut(&S) -> io::Result<T>,
    ) -> io::Result<T> {
        self.calls.update(|calls| calls.wrapping_add(1));
        if self.calls.get().is_multiple_of(CALLS_PER_TURN) {
            yield_now();
        }
        loop {
            match call(&self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.poll_wait(direction),
                result => return result,
            }
        }
    }

    /// Parks until the call is worth trying again, which is no promise that it will succeed: Go's
    /// `runtime_pollWait`. The poller is edge-triggered, so this may follow only an `EAGAIN`.
    fn poll_wait(&self, direction: Direction) {
        self.desc.slot(direction).wait();
    }
}

impl<S: AsFd> Drop for NetFd<S> {
    fn drop(&mut self) {
        self.netpoll.close(self.socket.as_fd(), self.token);
    }
}
