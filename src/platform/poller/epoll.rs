//! The poller on Linux.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};
use nix::sys::eventfd::{EfdFlags, EventFd};
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

use super::{Event, MAX_EVENTS, MAX_TIMEOUT, Token, log_registration};

const DOORBELL: Token = Token::MAX;
const ALARM: Token = Token::MAX - 1;

const TROUBLE: EpollFlags = EpollFlags::EPOLLHUP.union(EpollFlags::EPOLLERR);
const ODD: EpollFlags = TROUBLE.union(EpollFlags::EPOLLRDHUP).union(EpollFlags::EPOLLPRI);

/// The doorbell and the alarm are level-triggered, and only the thread that sleeps resets them. So
/// a thread that is merely looking cannot take what was meant for the sleeper.
pub struct Poller {
    epoll: Epoll,
    doorbell: EventFd,
    /// `epoll_wait` counts in milliseconds. This counts what is left over.
    alarm: TimerFd,
}

/// Room for one wait's events.
pub struct Events {
    list: [EpollEvent; MAX_EVENTS],
    count: usize,
}

impl Poller {
    pub fn new() -> io::Result<Poller> {
        let epoll = Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)?;
        let doorbell = EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?;
        let alarm = TimerFd::new(
            ClockId::CLOCK_MONOTONIC,
            TimerFlags::TFD_CLOEXEC | TimerFlags::TFD_NONBLOCK,
        )?;
        epoll.add(&doorbell, EpollEvent::new(EpollFlags::EPOLLIN, DOORBELL))?;
        epoll.add(&alarm, EpollEvent::new(EpollFlags::EPOLLIN, ALARM))?;
        Ok(Poller { epoll, doorbell, alarm })
    }

    pub fn add(&self, socket: BorrowedFd, token: Token) -> io::Result<()> {
        log_registration("add", socket);
        let mask = EpollFlags::EPOLLIN | EpollFlags::EPOLLOUT | EpollFlags::EPOLLET | ODD;
        Ok(self.epoll.add(socket, EpollEvent::new(mask, token))?)
    }

    pub fn remove(&self, socket: BorrowedFd) -> io::Result<()> {
        log_registration("remove", socket);
        Ok(self.epoll.delete(socket)?)
    }

    pub fn interrupt(&self) {
        self.doorbell.write(1).expect("the count is reset long before it could overflow");
    }

    pub fn wait(&self, events: &mut Events, timeout: Option<Duration>) -> io::Result<()> {
        events.count = match self.epoll.wait(&mut events.list, self.arm(timeout)?) {
            Err(Errno::EINTR) => 0,
            count => count?,
        };
        if timeout != Some(Duration::ZERO) {
            for event in &events.list[..events.count] {
                match event.data() {
                    DOORBELL => drop(self.doorbell.read()?),
                    ALARM => self.alarm.unset()?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Rounds a long timeout down. The caller comes back for the rest, and that sets the alarm.
    fn arm(&self, timeout: Option<Duration>) -> io::Result<EpollTimeout> {
        match timeout {
            None => Ok(EpollTimeout::NONE),
            Some(short) if short.as_millis() == 0 && !short.is_zero() => {
                self.alarm.set(Expiration::OneShot(short.into()), TimerSetTimeFlags::empty())?;
                Ok(EpollTimeout::NONE)
            }
            Some(long) => Ok(long.min(MAX_TIMEOUT).try_into().expect("a day's milliseconds fit")),
        }
    }
}

impl Events {
    pub fn new() -> Events {
        Events { list: [EpollEvent::empty(); MAX_EVENTS], count: 0 }
    }

    pub fn iter(&self) -> impl Iterator<Item = Event> {
        self.list[..self.count].iter().filter(|event| event.data() < ALARM).map(|event| Event {
            token: event.data(),
            readable: event.events().intersects(EpollFlags::EPOLLIN | ODD),
            writable: event.events().intersects(EpollFlags::EPOLLOUT | TROUBLE),
            is_odd: event.events().intersects(ODD),
        })
    }
}
