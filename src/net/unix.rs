//! Unix-domain stream sockets.

use std::net::Shutdown;
use std::os::unix::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, iter};

use super::common;
use crate::blocking::{blocking, on_this_thread};
use crate::net_fd::{NetFd, after_read};
use crate::netpoll::poll_desc::Direction;
use crate::platform::descriptor;
use crate::platform::process::without_forking;

/// A Unix-domain socket that accepts connections. As in std, its file outlives it.
pub struct UnixListener(Arc<NetFd<std::os::unix::net::UnixListener>>);

common::socket!(UnixListener, std::os::unix::net::UnixListener);

impl UnixListener {
    /// Creates the file at `path`, and listens there.
    pub fn bind(path: impl AsRef<Path>) -> io::Result<UnixListener> {
        // Before the file is made, since a failure would leave it behind.
        let scheduler = crate::scheduler::current("UnixListener::bind")?;
        let listener =
            blocking(|| without_forking(|| std::os::unix::net::UnixListener::bind(path)))?;
        Ok(UnixListener(NetFd::register(listener, scheduler)?.into()))
    }

    /// Waits for a client.
    pub fn accept(&self) -> io::Result<(UnixStream, SocketAddr)> {
        let (stream, peer) = self.0.accept(|listener| listener.accept())?;
        Ok((UnixStream(self.0.sibling(stream)?.into()), peer))
    }

    /// Calls [`accept`](Self::accept) for ever.
    pub fn incoming(&self) -> impl Iterator<Item = io::Result<UnixStream>> {
        iter::repeat_with(|| Ok(self.accept()?.0))
    }

    common::forward!(std::os::unix::net::UnixListener {
        fn local_addr() -> SocketAddr;
    });
}

/// A Unix-domain connection. It behaves as [`TcpStream`](super::TcpStream) does.
pub struct UnixStream(Arc<NetFd<std::os::unix::net::UnixStream>>);

common::socket!(UnixStream, std::os::unix::net::UnixStream);
common::time_limits!(UnixStream);
// A read here also stops at a message that carries descriptors, so a short one proves nothing.
common::stream_io!(UnixStream, &UnixStream; short_read_means_empty = false);

impl UnixStream {
    /// Connects to the listener at `path`.
    pub fn connect(path: impl AsRef<Path>) -> io::Result<UnixStream> {
        // When the backlog is full, a nonblocking connect fails, and no event says when to try again.
        let connect = || std::os::unix::net::UnixStream::connect(path);
        UnixStream::from_std(blocking(|| without_forking(connect))?)
    }

    /// Makes two streams that are connected to each other.
    pub fn pair() -> io::Result<(UnixStream, UnixStream)> {
        let (one, other) =
            on_this_thread(|| without_forking(std::os::unix::net::UnixStream::pair))?;
        Ok((UnixStream::from_std(one)?, UnixStream::from_std(other)?))
    }

    common::forward!(std::os::unix::net::UnixStream {
        fn local_addr() -> SocketAddr;
        fn peer_addr() -> SocketAddr;
        fn shutdown(how: Shutdown) -> ();
    });
}
