//! TCP with std's method names. A call that cannot finish yet stops its task, not the thread.

use std::io::{self, Read, Write};
use std::net::{self, Shutdown, SocketAddr};
use std::time::{Duration, Instant};

use crate::net_fd::{NetFd, after_read};
use crate::netpoll::poll_desc::Direction;

/// A socket that clients connect to.
pub struct TcpListener(NetFd<net::TcpListener>);

impl TcpListener {
    /// Takes over a listener.
    pub fn from_std(listener: net::TcpListener) -> io::Result<TcpListener> {
        NetFd::new(listener).map(TcpListener)
    }

    /// Waits for the next client.
    pub fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let (stream, peer) = self.0.accept(support::accept)?;
        Ok((TcpStream(self.0.sibling(stream)?), peer))
    }

    /// Makes `accept` fail with `TimedOut` from `deadline` on, even if it is waiting already.
    pub fn set_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
        self.0.change_limits(Direction::Read, |limits| limits.deadline = deadline)
    }
}

/// One end of a connection. As in std, a shared reference can read and write.
pub struct TcpStream(NetFd<net::TcpStream>);

impl TcpStream {
    /// Takes over a connected socket.
    pub fn from_std(stream: net::TcpStream) -> io::Result<TcpStream> {
        NetFd::new(stream).map(TcpStream)
    }

    /// Ends the connection now, and fails the calls that are parked on it.
    pub fn close(&self) -> io::Result<()> {
        self.0.close()
    }

    /// Sets `TCP_NODELAY`.
    pub fn set_nodelay(&self, nodelay: bool) -> io::Result<()> {
        self.0.call(|stream| stream.set_nodelay(nodelay))
    }

    /// Ends one direction of the connection, or both.
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.0.call(|stream| stream.shutdown(how))
    }

    /// Makes reads fail with `TimedOut` from `deadline` on, even one that is waiting already.
    pub fn set_read_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
        self.0.change_limits(Direction::Read, |limits| limits.deadline = deadline)
    }

    /// Makes writes fail with `TimedOut` from `deadline` on, even one that is waiting already.
    pub fn set_write_deadline(&self, deadline: Option<Instant>) -> io::Result<()> {
        self.0.change_limits(Direction::Write, |limits| limits.deadline = deadline)
    }

    /// Makes a read fail with `TimedOut` once it has waited for `timeout`.
    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.change_limits(Direction::Read, |limits| limits.timeout = timeout)
    }

    /// Makes a write fail with `TimedOut` once it has waited for `timeout`.
    pub fn set_write_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.0.change_limits(Direction::Write, |limits| limits.timeout = timeout)
    }
}

impl Read for &TcpStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.retry(Direction::Read, |mut stream| stream.read(buffer)).map(after_read)
    }
}

impl Write for &TcpStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes.len(), |mut stream| stream.write(bytes))
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes, |mut stream, rest| stream.write(rest))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
