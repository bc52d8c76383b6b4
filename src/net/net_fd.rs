//! The loop that makes a nonblocking call look like a blocking one.
//!
//! The atomics here are Relaxed, for the reason that `poll_desc` gives.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::blocking::on_this_thread;
use crate::platform::descriptor;
use crate::platform::poller::Token;
use crate::scheduler::park::{park_until, safe_point, waker};
use crate::scheduler::permit::Permit;
use crate::scheduler::ready::wake;
use crate::spawn::current_runtime;
use crate::state::clock::{self, Moment, NEVER, has_passed};
use crate::state::poll_desc::{End, PollDesc, Side};
use crate::state::shared::Shared;
use crate::state::status::Wait;

/// A nonblocking socket and what it takes to wait for it: Go's `netFD`.
pub struct NetFd<S: AsFd> {
    pub socket: S,
    pub desc: Arc<PollDesc>,
    shared: Arc<Shared>,
    token: Token,
}

impl<S: AsFd> NetFd<S> {
    /// Registers a socket with the calling task's runtime.
    pub fn new(socket: S) -> io::Result<Arc<NetFd<S>>> {
        NetFd::register(socket, current_runtime("a function that makes a socket")?)
    }

    /// Registers a socket with the same runtime as this one.
    pub fn sibling<T: AsFd>(&self, socket: T) -> io::Result<Arc<NetFd<T>>> {
        NetFd::register(socket, self.shared.clone())
    }

    pub fn register(socket: S, shared: Arc<Shared>) -> io::Result<Arc<NetFd<S>>> {
        let (token, desc) = on_this_thread(|| {
            descriptor::prepare(socket.as_fd())?;
            shared.netpoll.open(socket.as_fd())
        })?;
        Ok(Arc::new(NetFd { socket, desc, shared, token }))
    }

    /// Makes a call that never waits, such as setting an option.
    pub fn call<T>(&self, call: impl FnOnce(&S) -> io::Result<T>) -> io::Result<T> {
        self.desc.check_open()?;
        // A call that raced with `close` has reached the placeholder, whose error would mislead.
        on_this_thread(|| call(&self.socket))
            .or_else(|error| self.desc.check_open().and(Err(error)))
    }

    pub fn read<T>(&self, call: impl FnMut(&S) -> io::Result<T>) -> io::Result<T> {
        self.take_turn(&self.desc.read, Wait::Read)?.retry(call)
    }

    pub fn write<T>(&self, call: impl FnMut(&S) -> io::Result<T>) -> io::Result<T> {
        self.take_turn(&self.desc.write, Wait::Write)?.retry(call)
    }

    pub fn accept<T>(&self, accept: impl Fn(&S) -> io::Result<T>) -> io::Result<T> {
        self.take_turn(&self.desc.read, Wait::Accept)?.retry(|listener| match accept(listener) {
            // A client that gave up while it was queued is no fault of ours, so we try the next.
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {
                Err(ErrorKind::Interrupted.into())
            }
            result => result,
        })
    }

    pub fn connect(&self, check: impl FnMut(&S) -> io::Result<()>) -> io::Result<()> {
        self.take_turn(&self.desc.write, Wait::Connect)?.retry(check)
    }

    /// Reads from TCP into `room` bytes. If they are not filled, the next read would only get
    /// `EAGAIN`, so it goes straight to waiting. For a request and a reply that is two system calls
    /// where Go makes three.
    ///
    /// But a read also stops short at a FIN, an error or urgent data, and if the same edge announced
    /// those, no other will come. So a socket that has had such an event gets no shortcut.
    pub fn read_stream(
        &self,
        room: usize,
        call: impl FnMut(&S) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut turn = self.take_turn(&self.desc.read, Wait::Read)?;
        let count = turn.retry(call)?;
        if (1..room).contains(&count) && !self.desc.has_had_odd_event() {
            turn.side.is_drained.store(true, Relaxed);
        }
        Ok(count)
    }

    /// Writes all of `bytes` in one turn, so that no other task's bytes come between them.
    pub fn write_all(
        &self,
        mut bytes: &[u8],
        write: impl Fn(&S, &[u8]) -> io::Result<usize>,
    ) -> io::Result<()> {
        let mut turn = self.take_turn(&self.desc.write, Wait::Write)?;
        while !bytes.is_empty() {
            match turn.retry(|socket| write(socket, bytes))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                count => bytes = &bytes[count..],
            }
            // As in std, a timeout limits each wait for room and not the whole.
            turn.began = None;
        }
        Ok(())
    }

    /// Changes a deadline or a timeout. A call that is parked set its timer by the old one, so it is
    /// woken to look again.
    pub fn set_limit(&self, side: &Side, limit: &AtomicU64, value: u64) -> io::Result<()> {
        self.desc.check_open()?;
        limit.store(value, Relaxed);
        side.slot.notify().into_iter().for_each(wake);
        Ok(())
    }

    /// The one who has the turn wakes and fails, and then so does each who was waiting for it.
    pub fn close(&self) -> io::Result<()> {
        let waiters = self.desc.end(End::Closed)?;
        let closed = on_this_thread(|| self.shared.netpoll.close(self.socket.as_fd(), self.token));
        waiters.for_each(wake);
        closed
    }

    fn take_turn<'a>(&'a self, side: &'a Side, wait: Wait) -> io::Result<Turn<'a, S>> {
        // A socket that is always ready never parks its task, so the time slice has to.
        safe_point();
        let mut began = None;
        let permit = match Permit::try_acquire(&side.turn) {
            Some(permit) => permit,
            None => {
                // The holder may have been leaked at shutdown.
                self.desc.check_open()?;
                // The deadline is left to the holder, who passes the turn on when it comes.
                Permit::wait(&side.turn, end_of_timeout(side, &mut began), Wait::SocketTurn)
                    .ok_or(ErrorKind::TimedOut)?
            }
        };
        Ok(Turn { fd: self, side, wait, began, _permit: permit })
    }
}

impl<S: AsFd> Drop for NetFd<S> {
    fn drop(&mut self) {
        if self.desc.check_open().is_ok() {
            on_this_thread(|| self.shared.netpoll.forget(self.socket.as_fd(), self.token));
        }
    }
}

/// The right to make calls in one direction, and to wait in its slot.
struct Turn<'a, S: AsFd> {
    fd: &'a NetFd<S>,
    side: &'a Side,
    wait: Wait,
    /// When this call first had to wait under a timeout.
    began: Option<Moment>,
    _permit: Permit<'a>,
}

impl<S: AsFd> Turn<'_, S> {
    /// Makes `call` until it has something other than `EAGAIN` to say, or its time is up.
    fn retry<T>(&mut self, mut call: impl FnMut(&S) -> io::Result<T>) -> io::Result<T> {
        if self.side.is_drained.load(Relaxed) {
            self.side.is_drained.store(false, Relaxed);
            self.poll_wait();
        } else {
            // The call itself will find whatever an old event was about.
            self.side.slot.clear();
        }
        loop {
            // A deadline is tested before the call, so it stops even a socket that is always ready.
            if has_passed(self.side.deadline.load(Relaxed)) {
                return self.fd.desc.check_open().and(Err(ErrorKind::TimedOut.into()));
            }
            match self.fd.call(&mut call) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    if has_passed(end_of_timeout(self.side, &mut self.began)) {
                        return Err(ErrorKind::TimedOut.into());
                    }
                    self.poll_wait();
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }

    /// Parks until the call is worth trying again, which is no promise that it will succeed: Go's
    /// `runtime_pollWait`. Any news since the slot was last cleared ends it at once.
    fn poll_wait(&mut self) {
        let due = end_of_timeout(self.side, &mut self.began).min(self.side.deadline.load(Relaxed));
        if self.side.slot.register(waker()) {
            self.fd.shared.netpoll.as_waiter(|| park_until(due, self.wait));
        }
        // We must not be unwound with our waker still in the slot.
        self.side.slot.clear();
        safe_point();
    }
}

fn end_of_timeout(side: &Side, began: &mut Option<Moment>) -> Moment {
    match side.timeout.load(Relaxed) {
        NEVER => NEVER,
        timeout => began.get_or_insert_with(clock::now).saturating_add(timeout),
    }
}
