//! A process that has said where it listens.

use std::io;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};

use anyhow::{Context, Result, ensure};

use crate::{Client, PATIENCE, Process};

/// A running server. It has all the methods of a [`Process`], and is killed when dropped.
#[derive(Debug)]
pub struct Server {
    process: Process,
    addr: SocketAddr,
}

impl Server {
    /// Waits for `listening on ADDR`, which must be the first line on stdout.
    pub fn await_banner(process: Process) -> Result<Server> {
        let banner = process.read_line(PATIENCE)?;
        let addr: Option<SocketAddr> =
            banner.strip_prefix("listening on ").and_then(|addr| addr.trim().parse().ok());
        let addr = addr.with_context(|| format!("expected `listening on ADDR`, not {banner:?}"))?;
        ensure!(addr.ip().is_loopback(), "the server listens on {addr}, which is not loopback");
        Ok(Server { process, addr })
    }

    /// Where it listens.
    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// Connects a new client.
    pub fn connect(&self) -> io::Result<Client> {
        Client::connect(self.addr)
    }
}

impl Deref for Server {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
