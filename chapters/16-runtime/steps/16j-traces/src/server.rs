//! The accept loop.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use support::StopSignal;

use crate::clients::Clients;
use crate::connection;
use crate::runtime::net::{TcpListener, TcpStream};
use crate::runtime::sync::channel;
use crate::runtime::{blocking, select, try_spawn};

/// More clients than a listener's queue holds by default. It ends the loop if they keep coming.
const MAX_QUEUED: usize = 8192;

pub fn run(
    listener: std::net::TcpListener,
    idle_timeout: Option<Duration>,
    signal: StopSignal,
) -> io::Result<()> {
    // The same socket. `from_std` makes it nonblocking, so through this handle `accept` never waits.
    let queue = listener.try_clone()?;
    let listener = Arc::new(TcpListener::from_std(listener)?);
    let clients = Arc::new(Clients::default());

    let (stop, stopping) = channel(1);
    let stoppers_listener = listener.clone();
    try_spawn(move || {
        blocking(|| signal.wait());
        let _ = stop.send(());
        // A task that is parked in `accept` cannot hear a channel, but a deadline reaches it.
        let _ = stoppers_listener.set_deadline(Some(Instant::now()));
    })?;

    let take = |stream| take_client(stream, idle_timeout, &clients);
    loop {
        if let Err(error) = listener.accept().and_then(|(stream, _)| take(stream)) {
            select! {
                recv(stopping) -> _ => break,
                timeout(support::ACCEPT_PAUSE) => support::warn("cannot take a client", &error),
            }
        }
    }
    for stream in queue.incoming().map_while(Result::ok).take(MAX_QUEUED) {
        if let Err(error) = TcpStream::from_std(stream).and_then(take) {
            support::warn("cannot take a client", &error);
        }
    }
    drop((listener, queue));
    clients.finish()
}

fn take_client(
    stream: TcpStream,
    idle_timeout: Option<Duration>,
    clients: &Arc<Clients>,
) -> io::Result<()> {
    stream.set_read_timeout(idle_timeout)?;
    stream.set_write_timeout(idle_timeout)?;
    let client = clients.admit(stream);
    // `spawn` would panic when the OS has no more stacks to give.
    try_spawn(move || {
        // An error here, such as a reset, is the end of one client and not of the server.
        let _ = connection::serve(&client);
        let _ = client.see_out();
    })?;
    Ok(())
}
