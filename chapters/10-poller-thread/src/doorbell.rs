//! A way to wake a thread that is asleep in the poller: Go's `netpollBreak`.
//!
//! The poller listens only to descriptors, so we give it one whose other end we hold. Go does the
//! same with a pipe on NetBSD and OpenBSD. Elsewhere it uses an eventfd or `EVFILT_USER`, which
//! are a little cheaper, and so does the finished runtime.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use crate::poller::{Poller, Token};

/// Two connected sockets, one of which is in a poller.
pub struct Doorbell {
    button: UnixStream,
    bell: UnixStream,
}

impl Doorbell {
    /// Makes a doorbell whose rings `poller` reports as readable events with this `token`.
    pub fn new(poller: &Poller, token: Token) -> io::Result<Doorbell> {
        let (button, bell) = UnixStream::pair()?;
        button.set_nonblocking(true)?;
        bell.set_nonblocking(true)?;
        poller.add(bell.as_fd(), token)?;
        Ok(Doorbell { button, bell })
    }

    /// Ends the poller's current wait, or else its next one.
    pub fn ring(&self) {
        // This fails only when the buffer is full of rings that will be heard.
        let _ = (&self.button).write(&[0]);
    }

    /// Reads the rings so far, to leave room for more.
    pub fn silence(&self) {
        while let Ok(1..) = (&self.bell).read(&mut [0; 64]) {}
    }
}
