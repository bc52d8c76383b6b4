//! The poller on macOS and FreeBSD.

use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{io, mem, ptr};

#[cfg(not(kqueue_model))]
use libc as sys;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::time::TimeSpec;

#[cfg(kqueue_model)]
use super::kqueue_model as sys;
use super::{Event, MAX_EVENTS, MAX_TIMEOUT, Token, log_registration};

// SAFETY: a `kevent` is integers and a raw pointer, and zero is a valid value for each.
const BLANK: sys::kevent = unsafe { mem::zeroed() };

/// An entry with no descriptor behind it, which fires when we say so.
const DOORBELL: sys::kevent = sys::kevent { filter: sys::EVFILT_USER, ..BLANK };

pub struct Poller {
    kqueue: OwnedFd,
}

/// Room for one wait's events.
pub struct Events {
    list: [sys::kevent; MAX_EVENTS],
    count: usize,
}

impl Poller {
    pub fn new() -> io::Result<Poller> {
        // SAFETY: the call touches none of our memory, and nothing else owns a new descriptor.
        let kqueue = unsafe { OwnedFd::from_raw_fd(Errno::result(sys::kqueue())?) };
        fcntl(&kqueue, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        let poller = Poller { kqueue };
        poller.change(&[sys::kevent { flags: sys::EV_ADD | sys::EV_CLEAR, ..DOORBELL }])?;
        Ok(poller)
    }

    pub fn add(&self, socket: BorrowedFd, token: Token) -> io::Result<()> {
        log_registration("add", socket);
        self.change(&both_filters(socket, token, sys::EV_ADD | sys::EV_CLEAR))
    }

    pub fn remove(&self, socket: BorrowedFd) -> io::Result<()> {
        log_registration("remove", socket);
        self.change(&both_filters(socket, 0, sys::EV_DELETE))
    }

    pub fn interrupt(&self) {
        let ring = sys::kevent { fflags: sys::NOTE_TRIGGER, ..DOORBELL };
        self.change(&[ring]).expect("the doorbell was added with the kqueue");
    }

    pub fn wait(&self, events: &mut Events, timeout: Option<Duration>) -> io::Result<()> {
        events.count = match self.kevent(&[], &mut events.list, timeout) {
            // `ETIMEDOUT` is not in the manual, but Go has seen macOS return it.
            Err(Errno::EINTR | Errno::ETIMEDOUT) => 0,
            count => count?,
        };
        let rang = events.list[..events.count].iter().any(|event| event.filter == DOORBELL.filter);
        if rang && timeout == Some(Duration::ZERO) {
            // Fetching the event has cleared it, and it was meant for the sleeper.
            self.interrupt();
        }
        Ok(())
    }

    /// With no room for events the call does not wait, and a change that fails sets errno.
    fn change(&self, changes: &[sys::kevent]) -> io::Result<()> {
        match self.kevent(changes, &mut [], None) {
            // kqueue(2) promises that the changes have been applied by then.
            Ok(_) | Err(Errno::EINTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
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

fn both_filters(socket: BorrowedFd, token: Token, flags: u16) -> [sys::kevent; 2] {
    let ident = socket.as_raw_fd() as usize;
    let udata = ptr::without_provenance_mut(token as usize);
    [sys::EVFILT_READ, sys::EVFILT_WRITE].map(|filter| sys::kevent {
        ident,
        filter,
        flags,
        udata,
        ..BLANK
    })
}

impl Events {
    pub fn new() -> Events {
        Events { list: [BLANK; MAX_EVENTS], count: 0 }
    }

    pub fn iter(&self) -> impl Iterator<Item = Event> {
        let of_sockets =
            self.list[..self.count].iter().filter(|event| event.filter != DOORBELL.filter);
        of_sockets.map(|event| Event {
            token: event.udata.addr() as Token,
            readable: event.filter == sys::EVFILT_READ,
            // As in Go, `EV_EOF` on the read filter wakes the writer too.
            writable: event.filter == sys::EVFILT_WRITE || event.flags & sys::EV_EOF != 0,
            // FreeBSD's read filter does not mention urgent data, so it can never be ruled out.
            is_odd: true,
        })
    }
}
