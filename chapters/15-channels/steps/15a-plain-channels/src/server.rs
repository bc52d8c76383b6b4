//! The accept loop.

use std::io;
use std::time::Duration;

use crate::connection;
use crate::runtime::net::TcpListener;
use crate::runtime::{sleep, try_spawn};

pub fn run(listener: std::net::TcpListener, idle_timeout: Option<Duration>) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        if let Err(error) = take_client(&listener, idle_timeout) {
            support::warn("cannot take a client", &error);
            sleep(support::ACCEPT_PAUSE);
        }
    }
}

fn take_client(listener: &TcpListener, idle_timeout: Option<Duration>) -> io::Result<()> {
    let (stream, _) = listener.accept()?;
    stream.set_read_timeout(idle_timeout)?;
    stream.set_write_timeout(idle_timeout)?;
    // `spawn` would panic when the OS has no more stacks to give.
    try_spawn(move || {
        // An error here, such as a reset, is the end of one client and not of the server.
        let _ = connection::serve(&stream);
    })?;
    Ok(())
}
