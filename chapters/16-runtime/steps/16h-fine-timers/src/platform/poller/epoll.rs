//! The poller on Linux: one entry for each socket, with a mask of the events wanted.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

use super::{Event, MAX_EVENTS, MAX_TIMEOUT, Token, log_registration};

const DOORBELL: Token = Token::MAX;
const ALARM: Token = Token::MAX - 1;

/// epoll reports these two whether or not they were asked for.
const TROUBLE: EpollFlags = EpollFlags::EPOLLHUP.union(EpollFlags::EPOLLERR);

/// The doorbell and the alarm are level-triggered, and only the thread that sleeps resets them. So
/// a thread that is merely looking cannot take what was meant for the sleeper.
pub struct Poller {
    epoll: Epoll,
    doorbell: EventFd,
    /// `epoll_wait` counts in milliseconds. This counts what is left over.
    alarm: TimerFd,
}

impl Poller {
    pub fn new() -> io::Result<Poller> {
        let epoll = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        let doorbell = EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?;
        let flags = TimerFlags::TFD_CLOEXEC | TimerFlags::TFD_NONBLOCK;
        let alarm = TimerFd::new(ClockId::CLOCK_MONOTONIC, flags)?;
        epoll.add(&doorbell, EpollEvent::new(EpollFlags::EPOLLIN, DOORBELL))?;
        epoll.add(&alarm, EpollEvent::new(EpollFlags::EPOLLIN, ALARM))?;
        Ok(Poller { epoll, doorbell, alarm })
    }

    pub fn add(&self, socket: BorrowedFd, token: Token) -> io::Result<()> {
        log_registration("add", socket.as_raw_fd());
        let mask = EpollFlags::EPOLLIN | EpollFlags::EPOLLOUT | EpollFlags::EPOLLET;
        Ok(self.epoll.add(socket, EpollEvent::new(mask, token))?)
    }

    pub fn remove(&self, socket: BorrowedFd) -> io::Result<()> {
        log_registration("remove", socket.as_raw_fd());
        Ok(self.epoll.delete(socket)?)
    }

    pub fn interrupt(&self) {
        // Any other failure means that the count is full of rings that will be heard.
        while self.doorbell.write(1) == Err(Errno::EINTR) {}
    }

    pub fn wait(&self, timeout: Option<Duration>) -> io::Result<impl Iterator<Item = Event>> {
        let mut events = [EpollEvent::empty(); MAX_EVENTS];
        let count = match self.epoll.wait(&mut events, self.arm(timeout)) {
            Err(Errno::EINTR) => 0,
            count => count?,
        };
        // A reset that fails leaves its event standing, so the next sleep tries again.
        for event in events[..count].iter().filter(|_| timeout != Some(Duration::ZERO)) {
            match event.data() {
                DOORBELL => _ = self.doorbell.read(),
                ALARM => _ = self.alarm.unset(),
                _ => {}
            }
        }
        Ok((0..count).filter_map(move |index| translate(&events[index])))
    }

    /// Rounds a long timeout down. The caller comes back for the rest, and that sets the alarm.
    fn arm(&self, timeout: Option<Duration>) -> EpollTimeout {
        match timeout {
            None => EpollTimeout::NONE,
            Some(short) if short.as_millis() == 0 && !short.is_zero() => {
                let once = Expiration::OneShot(short.into());
                // With no alarm we can still round up.
                let is_set = self.alarm.set(once, TimerSetTimeFlags::empty()).is_ok();
                if is_set { EpollTimeout::NONE } else { EpollTimeout::from(1_u8) }
            }
            Some(long) => long.min(MAX_TIMEOUT).try_into().expect("a day's milliseconds fit"),
        }
    }
}

fn translate(event: &EpollEvent) -> Option<Event> {
    (event.data() < ALARM).then(|| Event {
        token: event.data(),
        readable: event.events().intersects(EpollFlags::EPOLLIN | TROUBLE),
        writable: event.events().intersects(EpollFlags::EPOLLOUT | TROUBLE),
    })
}
