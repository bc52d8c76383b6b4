//! The poller on macOS and FreeBSD: two entries for each socket, one for each filter.
//!
//! One call, `kevent`, does everything. It applies a list of changes and then fills a list of
//! events, and either list may be empty.

use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{io, mem, ptr};

#[cfg(kqueue_model)]
use kqueue_model as sys;
#[cfg(not(kqueue_model))]
use libc as sys;
use nix::errno::Errno;
use nix::sys::time::TimeSpec;

use super::{Event, MAX_EVENTS, MAX_TIMEOUT, Token};

// SAFETY: a `kevent` is integers and a raw pointer, and zero is a valid value for each.
const BLANK: sys::kevent = unsafe { mem::zeroed() };

/// A set of watched sockets, kept by the kernel.
pub struct Poller {
    kqueue: OwnedFd,
}

impl Poller {
    /// Makes an empty set.
    pub fn new() -> io::Result<Poller> {
        // SAFETY: the call takes no arguments and touches none of our memory.
        let fd = Errno::result(unsafe { sys::kqueue() })?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(Poller { kqueue: unsafe { OwnedFd::from_raw_fd(fd) } })
    }

    /// Starts watching `socket`, in both directions. If it is ready already, that is an event.
    pub fn add(&self, socket: BorrowedFd, token: Token) -> io::Result<()> {
        support::log_registration("add", socket.as_raw_fd());
        // `EV_CLEAR` resets an entry once its event has been fetched.
        self.change(socket, token, sys::EV_ADD | sys::EV_CLEAR)
    }

    /// Stops watching `socket`.
    pub fn remove(&self, socket: BorrowedFd) -> io::Result<()> {
        support::log_registration("remove", socket.as_raw_fd());
        self.change(socket, 0, sys::EV_DELETE)
    }

    /// Sleeps until there are events, `timeout` has passed, or a signal arrives.
    pub fn wait(&self, timeout: Option<Duration>) -> io::Result<Vec<Event>> {
        let mut events = [BLANK; MAX_EVENTS];
        match self.kevent(&[], &mut events, timeout) {
            Ok(count) => Ok(events[..count].iter().map(translate).collect()),
            // `ETIMEDOUT` is not in the manual, but Go has seen macOS return it.
            Err(Errno::EINTR | Errno::ETIMEDOUT) => Ok(Vec::new()),
            Err(error) => Err(error.into()),
        }
    }

    /// Applies `flags` to the socket's read filter and to its write filter.
    fn change(&self, socket: BorrowedFd, token: Token, flags: u16) -> io::Result<()> {
        let ident = socket.as_raw_fd() as usize;
        let udata = ptr::without_provenance_mut(token as usize);
        let changes = [
            sys::kevent { ident, filter: sys::EVFILT_READ, flags, udata, ..BLANK },
            sys::kevent { ident, filter: sys::EVFILT_WRITE, flags, udata, ..BLANK },
        ];
        // With no room for events the call does not wait, and a change that fails sets errno.
        self.kevent(&changes, &mut [], None)?;
        Ok(())
    }

    fn kevent(
        &self,
        changes: &[sys::kevent],
        events: &mut [sys::kevent],
        timeout: Option<Duration>,
    ) -> Result<usize, Errno> {
        let timeout = timeout.map(|timeout| TimeSpec::from(timeout.min(MAX_TIMEOUT)));
        // SAFETY: each list comes with its own length, and the timeout is null or outlives the call.
        let count = unsafe {
            sys::kevent(
                self.kqueue.as_raw_fd(),
                changes.as_ptr(),
                changes.len() as libc::c_int,
                events.as_mut_ptr(),
                events.len() as libc::c_int,
                timeout.as_ref().map_or(ptr::null(), |timeout| timeout.as_ref()),
            )
        };
        Errno::result(count).map(|count| count as usize)
    }
}

/// A hang-up or an error fires the filters themselves, with `EV_EOF` set, so the flags can be
/// ignored. A socket that is ready both ways comes as two events.
fn translate(event: &sys::kevent) -> Event {
    Event {
        token: event.udata.addr() as Token,
        readable: event.filter == sys::EVFILT_READ,
        writable: event.filter == sys::EVFILT_WRITE,
    }
}
