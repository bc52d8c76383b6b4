//! The loop that makes a nonblocking call look like a blocking one.

use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use socket2::SockRef;

use crate::blocking::on_this_thread;
use crate::clock::has_passed;
use crate::netpoll::poll_desc::{Closed, Direction, Limits, PollDesc};
use crate::platform::descriptor;
use crate::platform::poller::Token;
use crate::scheduler::park::{park_until, wake, waker};
use crate::scheduler::preempt::grace::{self, after_write, not_before, safe_point_from};
use crate::scheduler::preempt::{safe_point, safe_point_holding};
use crate::scheduler::semaphore::{Permit, Semaphore};
use crate::scheduler::shutdown::GRACE;
use crate::scheduler::{self, Scheduler};
use crate::task::Phase;

/// A nonblocking socket and what it takes to wait for it: Go's `netFD`.
pub struct NetFd<S: AsFd> {
    pub socket: S,
    scheduler: Arc<Scheduler>,
    token: Token,
    desc: Arc<PollDesc>,
    /// A slot holds one waiter, so each direction has a lock: Go's `fdMutex`.
    locks: [Semaphore; 2],
    /// Whether shutdown has given up on a write. Relaxed, since it is under the write lock.
    is_stuck: AtomicBool,
}

impl<S: AsFd> NetFd<S> {
    /// Registers a socket with the calling task's runtime.
    pub fn new(socket: S) -> io::Result<NetFd<S>> {
        NetFd::register(socket, scheduler::current("a function that makes a socket")?)
    }

    /// Registers a socket with the same runtime as this one.
    pub fn sibling<T: AsFd>(&self, socket: T) -> io::Result<NetFd<T>> {
        NetFd::register(socket, self.scheduler.clone())
    }

    pub fn register(socket: S, scheduler: Arc<Scheduler>) -> io::Result<NetFd<S>> {
        let (token, desc) = on_this_thread(|| {
            descriptor::prepare(socket.as_fd())?;
            scheduler.netpoll.open(socket.as_fd())
        })?;
        let locks = [Semaphore::new(1), Semaphore::new(1)];
        Ok(NetFd { socket, scheduler, token, desc, locks, is_stuck: false.into() })
    }

    /// Makes a call that never waits.
    pub fn call<T>(&self, call: impl FnOnce(&S) -> io::Result<T>) -> io::Result<T> {
        self.desc.check_open()?;
        // A call that raced with `close` has reached the placeholder, whose error would mislead.
        on_this_thread(|| call(&self.socket))
            .or_else(|error| self.desc.check_open().and(Err(error)))
    }

    pub fn retry<T>(
        &self,
        direction: Direction,
        call: impl FnMut(&S) -> io::Result<T>,
    ) -> io::Result<T> {
        self.lock(direction)?.retry(call)
    }

    pub fn accept<T>(&self, accept: impl Fn(&S) -> io::Result<T>) -> io::Result<T> {
        let mut locked = self.lock(Direction::Read)?;
        locked.retry(|listener| match accept(listener) {
            // A client that gave up while it was queued is no fault of ours, so we try the next.
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {
                Err(ErrorKind::Interrupted.into())
            }
            result => result,
        })
    }

    /// Makes a call that writes some or all of `length` bytes.
    pub fn write(
        &self,
        length: usize,
        call: impl FnMut(&S) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let count = self.retry(Direction::Write, call)?;
        Ok(after_write(count, length))
    }

    /// Writes all of `bytes` under one lock, so that no other task's bytes come between them.
    pub fn write_all(
        &self,
        mut bytes: &[u8],
        write: impl Fn(&S, &[u8]) -> io::Result<usize>,
    ) -> io::Result<()> {
        let mut locked = self.lock(Direction::Write)?;
        while !bytes.is_empty() {
            match locked.retry(|socket| write(socket, bytes))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                count => bytes = &bytes[count..],
            }
            // As in std, a timeout limits each wait for room and not the whole.
            locked.start = None;
        }
        drop(locked);
        safe_point_from(Phase::Hurrying);
        Ok(())
    }

    /// A call that is parked set its timer by the old limits, so it is woken to look again.
    pub fn change_limits(
        &self,
        direction: Direction,
        change: impl FnOnce(&mut Limits),
    ) -> io::Result<()> {
        self.desc.check_open()?;
        self.desc.change_limits(direction, change);
        self.desc.slot(direction).notify().into_iter().for_each(wake);
        Ok(())
    }

    /// Whoever holds a lock wakes and fails, and then so does each who was waiting for it.
    pub fn close(&self) -> io::Result<()> {
        let waiters = self.desc.close(Closed::ByCall)?;
        let (netpoll, socket) = (&self.scheduler.netpoll, self.socket.as_fd());
        let closed = on_this_thread(|| {
            netpoll.close(socket, self.token);
            // If the descriptor cannot be replaced, at least the peer hears that it is over.
            let shut_down = |error| SockRef::from(&socket).shutdown(Shutdown::Both).or(Err(error));
            netpoll.replace_with_placeholder(socket).or_else(shut_down)
        });
        waiters.into_iter().flatten().for_each(wake);
        closed
    }

    fn lock(&self, direction: Direction) -> io::Result<Locked<'_, S>> {
        // A socket that is always ready never parks its task, so the time slice has to.
        match direction {
            Direction::Read => safe_point(),
            Direction::Write => safe_point_from(Phase::Leaking),
        }
        let semaphore = &self.locks[direction as usize];
        let permit = semaphore.try_acquire();
        let mut locked = Locked { fd: self, direction, start: None, grace_ends: None, permit };
        if locked.permit.is_none() {
            self.desc.check_open()?;
            // The deadline is left to the holder, who unlocks when it comes.
            let expiry = locked.expiry(Limits { deadline: None, ..self.desc.limits(direction) });
            let acquire = || semaphore.acquire_by(expiry);
            let permit = match direction {
                Direction::Read => acquire(),
                Direction::Write => not_before(Phase::Leaking, acquire),
            };
            if permit.is_none() {
                return locked.fail(ErrorKind::TimedOut.into());
            }
            locked.permit = permit;
        }
        Ok(locked)
    }
}

impl<S: AsFd> Drop for NetFd<S> {
    fn drop(&mut self) {
        if self.desc.check_open().is_ok() {
            on_this_thread(|| self.scheduler.netpoll.close(self.socket.as_fd(), self.token));
        }
    }
}

/// Passes on the result of a read. The stream may have ended only because shutdown unwound its writer.
pub fn after_read(count: usize) -> usize {
    if count == 0 {
        safe_point();
    }
    count
}

/// The right to make calls in one direction, and to wait in its slot.
struct Locked<'a, S: AsFd> {
    fd: &'a NetFd<S>,
    direction: Direction,
    /// When this call first had to wait under a timeout.
    start: Option<Instant>,
    /// When a write that has found no room gives in to shutdown.
    grace_ends: Option<Instant>,
    permit: Option<Permit<'a>>,
}

impl<S: AsFd> Locked<'_, S> {
    /// Makes `call` until it has something other than `EAGAIN` to say, or its time is up.
    fn retry<T>(&mut self, mut call: impl FnMut(&S) -> io::Result<T>) -> io::Result<T> {
        let desc = &self.fd.desc;
        loop {
            let limits = desc.limits(self.direction);
            // A deadline is tested before the call, so it stops even a socket that is always ready.
            if has_passed(limits.deadline) {
                return self.fail(desc.check_open().err().unwrap_or(ErrorKind::TimedOut.into()));
            }
            match self.fd.call(&mut call) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if has_passed(self.expiry(limits)) {
                        return self.fail(ErrorKind::TimedOut.into());
                    }
                    self.poll_wait();
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return self.fail(error),
                result => return result,
            }
        }
    }

    /// A failure is a safe point. The peer may have gone only because shutdown unwound it, and a
    /// write that fails has nothing more to lose.
    fn fail<T>(&mut self, error: io::Error) -> io::Result<T> {
        self.permit = safe_point_holding(self.permit.take());
        Err(error)
    }

    /// Parks until the call is worth trying again, which is no promise that it will succeed: Go's
    /// `runtime_pollWait`. Any news since the slot was last cleared ends it at once.
    fn poll_wait(&mut self) {
        if matches!(self.direction, Direction::Write) && grace::is_stopping() {
            let grace_ends = *self.grace_ends.get_or_insert_with(|| Instant::now() + GRACE);
            // Those who were queued behind a write that found no room do not each wait again.
            if has_passed(Some(grace_ends)) || self.fd.is_stuck.load(Relaxed) {
                self.fd.is_stuck.store(true, Relaxed);
                self.permit = safe_point_holding(self.permit.take());
            }
        }
        let expiry = self.expiry(self.fd.desc.limits(self.direction));
        let expiry = expiry.into_iter().chain(self.grace_ends).min();
        let slot = self.fd.desc.slot(self.direction);
        if slot.commit(waker()).is_none() {
            park_until(expiry);
        }
        slot.clear();
        let permit = self.permit.take();
        self.permit = match self.direction {
            Direction::Read => safe_point_holding(permit),
            Direction::Write => not_before(Phase::Leaking, || safe_point_holding(permit)),
        };
    }

    /// Only a call with a timeout reads the clock.
    fn expiry(&mut self, limits: Limits) -> Option<Instant> {
        match limits.timeout {
            None => limits.deadline,
            Some(_) => limits.expiry(*self.start.get_or_insert_with(Instant::now)),
        }
    }
}
