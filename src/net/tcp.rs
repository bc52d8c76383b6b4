//! TCP.

use std::io::{self, ErrorKind};
use std::iter;
use std::net::{Shutdown, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use socket2::{Domain, SockRef, Socket, Type};

use super::common;
use super::lookup::each_address;
use crate::blocking::on_this_thread;
use crate::net_fd::{NetFd, after_read};
use crate::netpoll::poll_desc::Direction;
use crate::platform::descriptor;
use crate::platform::process::without_forking;

/// A TCP socket that accepts connections. See the [module](super) for an example.
pub struct TcpListener(Arc<NetFd<std::net::TcpListener>>);

common::socket!(TcpListener, std::net::TcpListener);

impl TcpListener {
    /// Listens on the first of `address` that works, with the largest backlog that the OS allows.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<TcpListener> {
        let listen = |address| {
            let listener = without_forking(|| std::net::TcpListener::bind(address))?;
            // std leaves room for only 128 clients. The kernel trims this to its own maximum.
            SockRef::from(&listener).listen(i32::MAX)?;
            Ok(listener)
        };
        TcpListener::from_std(each_address(address, |address| on_this_thread(|| listen(address)))?)
    }

    /// Waits for a client.
    ///
    /// If the process is out of descriptors this fails at once. The client stays queued, except on
    /// macOS. Sleep a little before you try again.
    pub fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let (stream, peer) = self.0.accept(|listener| {
            // Not std's, which may panic when macOS gives no address for a client that was reset.
            let (stream, peer) = SockRef::from(listener).accept()?;
            let peer = peer.as_socket().filter(|_| peer.len() > 0);
            Ok((stream.into(), peer.ok_or(ErrorKind::ConnectionAborted)?))
        })?;
        Ok((TcpStream(self.0.sibling(stream)?.into()), peer))
    }

    /// Calls [`accept`](Self::accept) for ever.
    pub fn incoming(&self) -> impl Iterator<Item = io::Result<TcpStream>> {
        iter::repeat_with(|| Ok(self.accept()?.0))
    }

    common::forward!(std::net::TcpListener {
        fn local_addr() -> SocketAddr;
        fn ttl() -> u32;
        fn set_ttl(ttl: u32) -> ();
    });
}

/// A TCP connection. `&TcpStream` reads and writes too, so two tasks can share one.
///
/// One `write_all` is never mixed with another task's bytes.
pub struct TcpStream(Arc<NetFd<std::net::TcpStream>>);

common::socket!(TcpStream, std::net::TcpStream);
common::time_limits!(TcpStream);
common::stream_io!(TcpStream, &TcpStream; short_read_means_empty = true);

impl TcpStream {
    /// Looks `address` up, and connects to the first of the results that answers.
    pub fn connect(address: impl ToSocketAddrs) -> io::Result<TcpStream> {
        each_address(address, |address| TcpStream::dial(address, None))
    }

    /// Connects, or fails with [`ErrorKind::TimedOut`]. As in std, a zero timeout is an error.
    pub fn connect_timeout(address: &SocketAddr, timeout: Duration) -> io::Result<TcpStream> {
        common::nonzero(Some(timeout))?;
        TcpStream::dial(*address, Some(timeout))
    }

    /// Waits for bytes as `read` does, but leaves them to be read again.
    pub fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0
            .retry(Direction::Read, |stream| stream.peek(descriptor::clip_mut(buffer)))
            .map(after_read)
    }

    common::forward!(std::net::TcpStream {
        fn local_addr() -> SocketAddr;
        fn peer_addr() -> SocketAddr;
        fn shutdown(how: Shutdown) -> ();
        fn nodelay() -> bool;
        fn set_nodelay(nodelay: bool) -> ();
        fn ttl() -> u32;
        fn set_ttl(ttl: u32) -> ();
    });

    fn dial(address: SocketAddr, timeout: Option<Duration>) -> io::Result<TcpStream> {
        // Before any packet is sent.
        let scheduler = crate::scheduler::current("TcpStream::connect")?;
        let socket = on_this_thread(|| begin_connecting(address))?;
        let stream = TcpStream(NetFd::register(socket, scheduler)?.into());
        stream.set_write_timeout(timeout)?;
        stream.0.connect(finish_connecting)?;
        stream.set_write_timeout(None)?;
        Ok(stream)
    }
}

fn begin_connecting(address: SocketAddr) -> io::Result<std::net::TcpStream> {
    let socket = without_forking(|| Socket::new(Domain::for_address(address), Type::STREAM, None))?;
    socket.set_nonblocking(true)?;
    match socket.connect(&address.into()) {
        // After a signal, too, the kernel carries on by itself.
        Err(error) if !matches!(error.raw_os_error(), Some(libc::EINPROGRESS | libc::EINTR)) => {
            Err(error)
        }
        _ => Ok(socket.into()),
    }
}

/// A wake-up proves nothing, and nor does the lack of an error. Only having a peer does.
fn finish_connecting(stream: &std::net::TcpStream) -> io::Result<()> {
    // In this order, so that a failure between the two calls is reported as what it is.
    let peer = stream.peer_addr();
    match (stream.take_error()?, peer) {
        (Some(error), _) => Err(error),
        (None, Err(error)) if error.kind() == ErrorKind::NotConnected => {
            Err(ErrorKind::WouldBlock.into())
        }
        (None, peer) => peer.map(drop),
    }
}
