//! The accept loop.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use support::StopSignal;

use crate::clients::Clients;
use crate::connection;
use crate::runtime::net::TcpListener;
use crate::runtime::sync::channel;
use crate::runtime::{blocking, select, try_spawn};

pub fn run(
    listener: std::net::TcpListener,
    idle_timeout: Option<Duration>,
    signal: StopSignal,
) -> io::Result<()> {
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

    loop {
        if let Err(error) = take_client(&listener, idle_timeout, &clients) {
            select! {
                recv(stopping) -> _ => break,
                timeout(support::ACCEPT_PAUSE) => support::warn("cannot take a client", &error),
            }
        }
    }
    drop(listener);
    clients.finish()
}

fn take_client(
    listener: &TcpListener,
    idle_timeout: Option<Duration>,
    clients: &Arc<Clients>,
) -> io::Result<()> {
    let (stream, _) = listener.accept()?;
    stream.set_read_timeout(idle_timeout)?;
    stream.set_write_timeout(idle_timeout)?;
    let client = clients.admit(stream);
    // `spawn` would panic when the OS has no more stacks to give.
    try_spawn(move || {
        // An error here, such as a reset, is the end of one client and not of the server.
        let _ = connection::serve(client.stream());
    })?;
    Ok(())
}
