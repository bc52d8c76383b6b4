//! An HTTP/1.1 server with one page, keep-alive and pipelining.
//!
//! ```text
//! cargo run --release --example http
//! curl -i http://127.0.0.1:7878/
//! ```

#[path = "../common/mod.rs"]
mod common;
mod request;
mod response;
mod rules;

use std::io::{self, Write};
use std::net::Shutdown;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use netpoller::net::TcpStream;

use crate::request::{Inbox, Next};
use crate::response::Response;

/// Answers `GET /` over HTTP/1.1.
#[derive(Parser)]
#[command(name = "http")]
struct Cli {
    #[command(flatten)]
    flags: common::Flags,
}

fn main() -> ExitCode {
    let Cli { flags } = Cli::parse();
    let timeout = flags.timeout();
    let server = || common::serve_each(&flags.listen()?, move |stream| serve(stream, timeout));
    // SAFETY: the tasks touch no thread-local, and hold nothing thread-bound while they wait.
    // httparse and httpdate have none, and are never handed a socket.
    common::report(unsafe { flags.runtime().run(server) })
}

/// One client, from its first request to its last.
fn serve(mut stream: &TcpStream, timeout: Duration) -> io::Result<()> {
    let (mut inbox, mut reply) = (Inbox::new(), Vec::new());
    stream.set_write_timeout(Some(timeout))?;
    loop {
        // A deadline, since a timeout on each read would let a byte a second go on for hours.
        stream.set_read_deadline(Some(Instant::now() + timeout))?;
        let response = match inbox.next(stream)? {
            Next::Request(request) => Response::to(&request),
            Next::Refusal { status, is_head } => Response::refusal(status, is_head),
            Next::End => return Ok(()),
        };
        reply.clear();
        response.encode(&mut reply)?;
        stream.write_all(&reply)?;
        if !response.keeps_alive {
            return hang_up(stream, timeout);
        }
    }
}

/// Closing a socket with unread bytes resets the connection, and the reset could overtake our last
/// reply. So we say that we are done, and drop what still comes until the client is done too.
// Inlined, it would put the 8 KiB buffer of `io::copy` on the stack of every idle task.
#[inline(never)]
fn hang_up(mut stream: &TcpStream, timeout: Duration) -> io::Result<()> {
    stream.shutdown(Shutdown::Write)?;
    stream.set_read_deadline(Some(Instant::now() + timeout))?;
    io::copy(&mut stream, &mut io::sink()).map(drop)
}
