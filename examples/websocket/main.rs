//! A WebSocket echo server, on a library that has never heard of this runtime.
//!
//! tungstenite is written for blocking sockets: it takes anything that is `Read` and `Write`. When a
//! read deep inside it has to wait, the task parks there, with tungstenite's frames on its stack. An
//! async runtime needs a second crate to adapt it.
//!
//! ```text
//! cargo run --release --example websocket
//! python3 -m websockets ws://127.0.0.1:7878/
//! ```

#[path = "../common/mod.rs"]
mod common;
mod frames;

use std::io::{self, Write};
use std::net::Shutdown;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use netpoller::net::TcpStream;
use tungstenite::error::ProtocolError;
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::http::StatusCode;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tungstenite::{Error, HandshakeError, WebSocket};

use crate::frames::FrameByFrame;

const MAX_MESSAGE: usize = 1 << 20;
/// The library's default is 128 KiB, and there may be ten thousand clients.
const READ_BUFFER: usize = 4 << 10;

/// Echoes WebSocket messages.
#[derive(Parser)]
#[command(name = "websocket")]
struct Cli {
    #[command(flatten)]
    flags: common::Flags,
}

fn main() -> ExitCode {
    let Cli { flags } = Cli::parse();
    let timeout = flags.timeout();
    let server = || common::serve_each(&flags.listen()?, move |stream| serve(stream, timeout));
    // SAFETY: our own code touches no thread-local and holds nothing thread-bound. The promise covers
    // tungstenite 0.30 too, since tasks park inside it. It has no thread-local or lock of its own,
    // and three ways to reach one, of which this server takes none:
    // - `rand`'s generator makes handshake keys and frame masks, and only a client sends those;
    // - `http::HeaderMap` seeds a `RandomState` once a collision runs 128 slots long, and tungstenite
    //   refuses a request with more than 124 headers;
    // - `log` calls a logger, and we install none.
    // A tungstenite *client* is another matter: the generator's address could outlive a move.
    common::report(unsafe { flags.runtime().run(server) })
}

fn serve(mut stream: &TcpStream, timeout: Duration) -> io::Result<()> {
    // The library has no time limits, and needs none: they belong to the socket.
    stream.set_write_timeout(Some(timeout))?;
    stream.set_read_deadline(Some(Instant::now() + timeout))?;
    match tungstenite::accept_hdr_with_config(stream, require_host, Some(config())) {
        // It has read nothing past the handshake: the library refuses a client that sends more.
        Ok(socket) => {
            // From here on, a client may be silent for as long as it likes.
            stream.set_read_deadline(None)?;
            let frames = FrameByFrame::new(socket.into_inner());
            echo_all(frames).map_err(io::Error::other)?;
        }
        Err(HandshakeError::Failure(error)) => stream.write_all(refusal(&error).as_bytes())?,
        Err(HandshakeError::Interrupted(_)) => unreachable!("our sockets never say `WouldBlock`"),
    }
    hang_up(stream, timeout)
}

/// Closing with bytes unread would reset the connection, and could lose our last words.
// Inlined, it would put the 8 KiB buffer of `io::copy` on the stack of every idle task.
#[inline(never)]
fn hang_up(mut stream: &TcpStream, timeout: Duration) -> io::Result<()> {
    stream.shutdown(Shutdown::Write)?;
    stream.set_read_deadline(Some(Instant::now() + timeout))?;
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

fn config() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER)
        .max_frame_size(Some(MAX_MESSAGE))
        .max_message_size(Some(MAX_MESSAGE))
}

/// The one rule of RFC 6455's handshake that the library leaves to us.
fn require_host(request: &Request, response: Response) -> Result<Response, ErrorResponse> {
    if request.headers().get_all("host").iter().count() == 1 {
        return Ok(response);
    }
    let mut refusal = ErrorResponse::new(Some("Send one Host header.\n".into()));
    *refusal.status_mut() = StatusCode::BAD_REQUEST;
    Err(refusal)
}

/// What to tell a client whose handshake failed.
fn refusal(error: &Error) -> &'static str {
    match error {
        // The library has sent what `require_host` gave it.
        Error::Http(_) => "",
        Error::Protocol(ProtocolError::MissingSecWebSocketVersionHeader) => {
            "HTTP/1.1 426 Upgrade Required\r\nConnection: upgrade, close\r\nUpgrade: websocket\r\n\
             Sec-WebSocket-Version: 13\r\n\r\n"
        }
        // The method may have been `HEAD`, whose reply must have no body.
        Error::Protocol(ProtocolError::WrongHttpMethod) => {
            "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n"
        }
        _ => {
            "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n\
             This server speaks only WebSocket.\n"
        }
    }
}

fn echo_all(mut frames: FrameByFrame) -> Result<(), Error> {
    loop {
        let mut socket = WebSocket::from_raw_socket(&mut frames, Role::Server, Some(config()));
        if let Err(error) = echo_until_large(&mut socket) {
            return farewell(&error).map_or(Ok(()), |farewell| socket.close(Some(farewell)));
        }
        // Dropping `socket` gives back the room that the large message took.
    }
}

/// Even a polite close ends this with an error. The library answers pings and closes by itself.
fn echo_until_large(socket: &mut WebSocket<&mut FrameByFrame>) -> Result<(), Error> {
    loop {
        let message = socket.read()?;
        let is_large = message.len() > READ_BUFFER;
        if message.is_text() || message.is_binary() {
            socket.send(message)?;
        }
        if is_large {
            return Ok(());
        }
    }
}

/// What to tell a client that broke a rule.
fn farewell(error: &Error) -> Option<CloseFrame> {
    let (code, reason) = match error {
        Error::Capacity(_) => (CloseCode::Size, "a message may have at most 1 MiB"),
        Error::Utf8(_) => (CloseCode::Invalid, "text must be UTF-8"),
        Error::Protocol(_) => (CloseCode::Protocol, "that frame breaks the protocol"),
        _ => return None,
    };
    Some(CloseFrame { code, reason: reason.into() })
}
