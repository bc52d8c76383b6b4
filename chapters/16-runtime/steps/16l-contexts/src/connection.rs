//! One client, from its first line to its last.

use std::io::{self, Write};
use std::net::Shutdown;
use std::time::Duration;

use support::{Inbox, Work, spin};

// A stream that reads only as far as a stop allows. `serve` need not know the difference.
use crate::clients::Client as TcpStream;
use crate::runtime::{blocking, sleep};

/// Answers the client's requests in order, until it has no more.
pub fn serve(mut stream: &TcpStream) -> io::Result<()> {
    // Send each reply now. By default TCP holds small writes back, hoping to merge them.
    stream.set_nodelay(true)?;
    let mut inbox = Inbox::new();
    while let Some(request) = inbox.read_request(stream)? {
        match request.work {
            Work::None => {}
            Work::Sleep(time) => sleep(time),
            Work::Block(time) => block(time),
            Work::Spin(time) => spin(time),
        }
        stream.write_all(&request.reply)?;
        if request.is_last {
            stream.shutdown(Shutdown::Write)?;
        }
    }
    Ok(())
}

/// The same system call as before, but the runtime is told.
fn block(time: Duration) {
    blocking(|| support::block(time));
}
