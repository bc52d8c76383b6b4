//! One client, as a state machine.
//!
//! A thread remembered where it was in a conversation by stopping there. With one thread for
//! everyone, no call may stop, so what was on the thread's stack moves into a struct.

use std::io::{self, ErrorKind, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::sleep;

use support::{Inbox, Request, Work, block, spin};

pub struct Connection {
    stream: TcpStream,
    inbox: Inbox,
    state: State,
}

enum State {
    /// Every request so far has been answered.
    Reading,
    /// The kernel has taken the first `sent` bytes of this request's reply. Nothing is read
    /// meanwhile, so a client that does not read is soon unable to write.
    Writing { request: Request, sent: usize },
}

/// How a call to [`Connection::advance`] ended.
#[derive(PartialEq)]
pub enum Progress {
    /// Something was read or written, and there may be more.
    Made,
    /// The kernel said `EAGAIN`: it has no bytes for us, or no room for ours.
    Blocked,
    /// The client is done, or gone.
    Finished,
}

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Connection> {
        // `O_NONBLOCK`: a call that would have waited now fails with `EAGAIN` instead.
        stream.set_nonblocking(true)?;
        // Send each reply now. By default TCP holds small writes back, hoping to merge them.
        stream.set_nodelay(true)?;
        Ok(Connection { stream, inbox: Inbox::new(), state: State::Reading })
    }

    /// Carries on from where the last call left off. It reads at most once, so a client that
    /// never stops sending cannot keep the thread.
    pub fn advance(&mut self) -> Progress {
        match self.read_and_answer() {
            Ok(()) if self.inbox.is_finished() => Progress::Finished,
            Ok(()) => Progress::Made,
            // `WouldBlock` is Rust's name for `EAGAIN`.
            Err(error) if error.kind() == ErrorKind::WouldBlock => Progress::Blocked,
            Err(_) => Progress::Finished,
        }
    }

    /// Any `?` here may be an `EAGAIN`, so `self` is fit to resume from at each of them.
    fn read_and_answer(&mut self) -> io::Result<()> {
        if let State::Reading = self.state {
            self.inbox.fill(&self.stream)?;
        }
        loop {
            if let State::Writing { request, sent } = &mut self.state {
                while *sent < request.reply.len() {
                    *sent += self.stream.write(&request.reply[*sent..])?;
                }
                if request.is_last {
                    self.stream.shutdown(Shutdown::Write)?;
                }
                self.state = State::Reading;
            }
            let Some(request) = self.inbox.pop() else { return Ok(()) };
            // There is no state for being halfway through these, so every client waits for them.
            match request.work {
                Work::None => {}
                Work::Sleep(time) => sleep(time),
                Work::Block(time) => block(time),
                Work::Spin(time) => spin(time),
            }
            self.state = State::Writing { request, sent: 0 };
        }
    }
}
