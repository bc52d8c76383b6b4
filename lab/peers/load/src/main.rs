//! The clients. They are a program of their own because `cargo lab` is not optimised.
//!
//! `load echo PORT PID CONNECTIONS MS` or `load stall PORT HOGS`. The server is on loopback.

mod echo;
mod stall;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use socket2::SockRef;

type Message = [u8; 64];

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["echo", port, id, connections, millis] => {
            let window = Duration::from_millis(millis.parse()?);
            echo::run(port.parse()?, id.parse()?, connections.parse()?, window)
        }
        ["stall", port, hogs] => stall::run(port.parse()?, hogs.parse()?),
        _ => bail!("usage: load echo PORT PID CONNECTIONS MS, or load stall PORT HOGS"),
    }
}

/// No two are alike, so a reply that is stale or went to the wrong client is caught.
fn message(serial: u64) -> Message {
    let mut message = [b'.'; 64];
    message[1..9].copy_from_slice(&serial.to_le_bytes());
    message[56..].copy_from_slice(&serial.to_be_bytes());
    message
}

/// Connects and has one echo, so that the server has taken this client on before the next comes.
fn connect(port: u16) -> Result<TcpStream> {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(harness::PATIENCE))?;
    // Closing then resets the connection, and leaves no port in TIME_WAIT for the next run.
    SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
    exchange(&stream, &message(0))?;
    Ok(stream)
}

fn exchange(mut stream: &TcpStream, message: &Message) -> Result<()> {
    let mut reply = [0; 64];
    stream.write_all(message)?;
    stream.read_exact(&mut reply)?;
    ensure!(reply == *message, "a reply is not what was sent");
    Ok(())
}
