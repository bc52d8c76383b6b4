//! An echo server with no runtime: one edge-triggered loop, with one read and one write a message.
//! mio adds nothing to epoll here but names, and gives the same loop on kqueue.
//!
//! It is a limit and not a server to copy: a client whose reply does not fit is dropped.

use std::io::{self, ErrorKind, Read, Write};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

const LISTENER: Token = Token(usize::MAX);

fn main() -> io::Result<()> {
    let mut listener = TcpListener::bind(common::ADDR.parse().map_err(io::Error::other)?)?;
    let (mut poll, mut events) = (Poll::new()?, Events::with_capacity(1024));
    poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
    common::announce(listener.local_addr()?);

    let (mut clients, mut buffer) = (Vec::new(), [0; common::BUFFER]);
    loop {
        match poll.poll(&mut events, None) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            result => result?,
        }
        for event in &events {
            if event.token() == LISTENER {
                while let Ok((mut client, _)) = listener.accept() {
                    client.set_nodelay(true)?;
                    let token = Token(clients.len());
                    poll.registry().register(&mut client, token, Interest::READABLE)?;
                    clients.push(Some(client));
                }
            } else {
                clients[event.token().0]
                    .take_if(|client| echo(client, &mut buffer).is_err() || event.is_read_closed());
            }
        }
    }
}

fn echo(client: &mut TcpStream, buffer: &mut [u8]) -> io::Result<()> {
    loop {
        let count = match client.read(buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            result => result?,
        };
        client.write_all(&buffer[..count])?;
        if count < buffer.len() {
            return Ok(());
        }
    }
}
