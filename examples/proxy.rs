//! A TCP proxy: two tasks a client, each copying one way.
//!
//! The server may take as long as it likes. A client is dropped if it reads nothing for `--timeout`
//! while we have bytes for it, or sends nothing for that long after the server has finished.
//!
//! ```text
//! cargo run --release --example http -- --addr 127.0.0.1:8080
//! cargo run --release --example proxy -- --to 127.0.0.1:8080
//! curl -i http://127.0.0.1:7878/
//! ```

mod common;

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, ToSocketAddrs};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use netpoller::net::TcpStream;
use netpoller::{blocking, scope};
use socket2::SockRef;

/// Passes every connection on to another server.
#[derive(Parser)]
#[command(name = "proxy")]
struct Cli {
    /// The server behind the proxy
    #[arg(long, value_name = "HOST:PORT")]
    to: String,
    #[command(flatten)]
    flags: common::Flags,
}

fn main() -> ExitCode {
    let Cli { to, flags } = Cli::parse();
    // SAFETY: the tasks touch no thread-local, and hold nothing thread-bound while they wait.
    common::report(unsafe { flags.runtime().run(|| run(to.trim(), &flags)) })
}

fn run(to: &str, flags: &common::Flags) -> io::Result<()> {
    // A name lookup waits inside the C library, where the runtime cannot see it.
    let targets: Vec<SocketAddr> = blocking(|| to.to_socket_addrs())
        .map_err(|error| io::Error::other(format!("cannot find --to {to:?}: {error}")))?
        .collect();
    let listener = flags.listen()?;
    let own = listener.local_addr()?;
    let is_us = |target: &SocketAddr| {
        let (ours, theirs) = (own.ip().to_canonical(), reached_at(target.ip()));
        let hears_loopback = ours.is_unspecified() && theirs.is_loopback();
        target.port() == own.port() && (theirs == ours || hears_loopback)
    };
    if targets.iter().any(is_us) {
        return Err(io::Error::other(format!("--to {to} is the proxy itself; change --addr")));
    }
    let timeout = flags.timeout();
    common::serve_each(&listener, move |client| {
        relay(client, &targets, timeout).inspect_err(|_| reset(client))
    })
}

/// Where a connection to `ip` goes. To dial "any address" is to dial loopback.
fn reached_at(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    }
}

fn relay(client: &TcpStream, targets: &[SocketAddr], timeout: Duration) -> io::Result<()> {
    let server = &connect(targets, timeout).inspect_err(|error| {
        let _ = writeln!(io::stderr(), "warning: cannot reach the server: {error}");
    })?;
    server.set_nodelay(true)?;
    client.set_write_timeout(Some(timeout))?;
    // The scope waits for both directions, which is why they may borrow the sockets.
    scope(|scope| {
        scope.try_spawn(|| match pump(client, server) {
            Ok(()) => {}
            // The client's answer is whole, and a reset would lose what it has not yet read.
            Err(error) if error.kind() == io::ErrorKind::TimedOut => reset(server),
            Err(_) => reset_both(client, server),
        })?;
        if pump(server, client).is_err() {
            reset_both(client, server);
        }
        // The server may have closed, or only finished sending. Both look the same until we write
        // to it, so the client may go on, but not stay silent. This reaches a read that is parked.
        client.set_read_timeout(Some(timeout))
    })
}

/// A name such as `localhost` has several addresses, and the server may be at only one.
fn connect(targets: &[SocketAddr], timeout: Duration) -> io::Result<TcpStream> {
    let mut last_error = io::ErrorKind::NotFound.into();
    for target in targets {
        match TcpStream::connect_timeout(target, timeout) {
            Ok(server) => return Ok(server),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

/// Copies one way, and then passes on the EOF.
fn pump(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    io::copy(&mut from, &mut to)?;
    // An end that has finished sending may still be waiting for its answer, so an EOF closes only
    // this direction.
    to.shutdown(Shutdown::Write)
}

fn reset_both(client: &TcpStream, server: &TcpStream) {
    reset(client);
    reset(server);
}

/// Ends a connection so that its other end sees an error: a polite EOF would pass half an answer off
/// as a whole one. `close` also wakes the other direction's task, wherever it is parked.
fn reset(stream: &TcpStream) {
    // Either fails only if the other direction got here first.
    let _ = SockRef::from(stream).set_linger(Some(Duration::ZERO));
    let _ = stream.close();
}
