//! The poller on macOS and FreeBSD: two entries for each socket, one for each filter.

use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{io, mem, ptr};

#[cfg(kqueue_model)]
use kqueue_model as sys;
#[cfg(not(kqueue_model))]
use libc as sys;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::time::TimeSpec;

use super::{Event, MAX_EVENTS, MAX_TIMEOUT, Token, log_registration};

// SAFETY: a `kevent` is integers and a raw pointer, and zero is a valid value for each.
const BLANK: sys::kevent = unsafe { mem::zeroed() };

/// An entry with no descriptor behind it, which fires when we say so.
const DOORBELL: sys::kevent = sys::kevent { filter: sys::EVFILT_USER, ..BLANK };

pub struct Poller {
    kqueue: OwnedFd,
}

impl Poller {
    pub fn new() -> io::Result<Poller> {
        // SAFETY: the call touches none of our memory, and nothing else owns a new descriptor.
        let kqueue = unsafe { OwnedFd::from_raw_fd(Errno::result(sys::kqueue())?) };
        fcntl(&kqueue, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        let poller = Poller { kqueue };
        let doorbell = sys::kevent { flags: sys::EV_ADD | sys::EV_CLEAR, ..DOORBELL };
        poller.kevent(&[doorbell], &mut [], None)?;
        Ok(poller)
    }

    pub fn add(&self, socket: BorrowedFd, token: Token) -> io::Result<()> {
        log_registration("add", socket.as_raw_fd());
        self.change(socket, token, sys::EV_ADD | sys::EV_CLEAR)
    }

    pub fn remove(&self, socket: BorrowedFd) -> io::Result<()> {
        log_registration("remove", socket.as_raw_fd());
        self.change(socket, 0, sys::EV_DELETE)
    }

    pub fn interrupt(&self) {
        let ring = sys::kevent { fflags: sys::NOTE_TRIGGER, ..DOORBELL };
        self.kevent(&[ring], &mut [], None).expect("the doorbell was added with the kqueue");
    }

    pub fn wait(&self, timeout: Option<Duration>) -> io::Result<impl Iterator<Item = Event>> {
        let mut events = [BLANK; MAX_EVENTS];
        let count = self.kevent(&[], &mut events, timeout)?;
        let rang = events[..count].iter().any(|event| event.filter == DOORBELL.filter);
        if rang && timeout == Some(Duration::ZERO) {
            // Fetching the event has cleared it, and it was meant for the sleeper.
            self.interrupt();
        }
        Ok((0..count).filter_map(move |index| translate(&events[index])))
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
        self.kevent(&changes, &mut [], None).map(drop)
    }

    fn kevent(
        &self,
        changes: &[sys::kevent],
        events: &mut [sys::kevent],
        timeout: Option<Duration>,
    ) -> io::Result<usize> {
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
        match Errno::result(count) {
            // The changes have been applied by then. Go has seen macOS return the second.
            Err(Errno::EINTR | Errno::ETIMEDOUT) => Ok(0),
            count => Ok(count? as usize),
        }
    }
}

fn translate(event: &sys::kevent) -> Option<Event> {
    (event.filter != DOORBELL.filter).then(|| Event {
        token: event.udata.addr() as Token,
        readable: event.filter == sys::EVFILT_READ,
        // As in Go, `EV_EOF` on the read filter wakes the writer too.
        writable: event.filter == sys::EVFILT_WRITE || event.flags & sys::EV_EOF != 0,
    })
}
