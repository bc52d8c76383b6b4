//! The poller on Linux: one entry for each socket, with a mask of the events wanted.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};

use super::{Event, Interest, MAX_EVENTS, MAX_TIMEOUT, Token};

/// A set of watched sockets, kept by the kernel.
pub struct Poller {
    epoll: Epoll,
}

impl Poller {
    /// Makes an empty set.
    pub fn new() -> io::Result<Poller> {
        Ok(Poller { epoll: Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)? })
    }

    /// Starts watching `socket`.
    pub fn add(&self, socket: BorrowedFd, token: Token, interest: Interest) -> io::Result<()> {
        support::log_registration("add", socket.as_raw_fd());
        Ok(self.epoll.add(socket, EpollEvent::new(mask(interest), token))?)
    }

    /// Changes what `socket` is watched for.
    pub fn modify(&self, socket: BorrowedFd, token: Token, interest: Interest) -> io::Result<()> {
        support::log_registration("modify", socket.as_raw_fd());
        Ok(self.epoll.modify(socket, &mut EpollEvent::new(mask(interest), token))?)
    }

    /// Stops watching `socket`.
    pub fn remove(&self, socket: BorrowedFd) -> io::Result<()> {
        support::log_registration("remove", socket.as_raw_fd());
        Ok(self.epoll.delete(socket)?)
    }

    /// Sleeps until there are events, `timeout` has passed, or a signal arrives.
    pub fn wait(&self, timeout: Option<Duration>) -> io::Result<Vec<Event>> {
        let mut events = [EpollEvent::empty(); MAX_EVENTS];
        match self.epoll.wait(&mut events, timeout.map_or(EpollTimeout::NONE, whole_millis)) {
            Ok(count) => Ok(events[..count].iter().map(translate).collect()),
            Err(Errno::EINTR) => Ok(Vec::new()),
            Err(error) => Err(error.into()),
        }
    }
}

fn mask(interest: Interest) -> EpollFlags {
    match interest {
        Interest::Read => EpollFlags::EPOLLIN,
        Interest::Write => EpollFlags::EPOLLOUT,
    }
}

fn translate(event: &EpollEvent) -> Event {
    // epoll reports these two whether or not they were asked for.
    let trouble = EpollFlags::EPOLLHUP | EpollFlags::EPOLLERR;
    Event {
        token: event.data(),
        readable: event.events().intersects(EpollFlags::EPOLLIN | trouble),
        writable: event.events().intersects(EpollFlags::EPOLLOUT | trouble),
    }
}

/// Rounds up. Half a millisecond rounded down is zero, and the caller would spin until it was due.
fn whole_millis(timeout: Duration) -> EpollTimeout {
    let millis = timeout.min(MAX_TIMEOUT).as_nanos().div_ceil(1_000_000);
    EpollTimeout::try_from(millis).expect("a day's milliseconds fit")
}
