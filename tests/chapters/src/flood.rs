//! A client that sends megabytes and reads late.

use std::io::{self, Read, Write};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use harness::{Client, PATIENCE, Server, timed_out};
use socket2::{Domain, Socket, Type};

/// Far more than the kernel's buffers hold. A server that takes this much is keeping it.
const UNBOUNDED: usize = 128 << 20;

/// How long a write must make no progress to count as held back. If the server was merely slow,
/// the check has tested less than it might, but its verdict is still right.
const STALL: Duration = Duration::from_millis(100);

/// Lines of many lengths, sent round and round. No stretch of them looks like another, so a byte
/// that is lost or repeated shows.
static TEXT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = vec![0; 300_007];
    random.fill(&mut text);
    text.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    let mut end = 0;
    while end < text.len() {
        text[end] = b'\n';
        end += random.usize(1..60_000);
    }
    text
});

fn text_from(offset: usize) -> &'static [u8] {
    &TEXT[offset % TEXT.len()..]
}

/// The client, and how far it has got.
pub struct Flood {
    /// Its connection.
    pub client: Client,
    /// How many bytes it has sent.
    pub sent: usize,
    received: usize,
}

impl Flood {
    /// Connects, and sends nothing yet.
    pub fn connect(server: &Server) -> Result<Flood> {
        let socket = Socket::new(Domain::for_address(server.addr()), Type::STREAM, None)?;
        // Fixed sizes, or the kernel would grow these buffers until they hid the slow reader.
        socket.set_recv_buffer_size(128 << 10)?;
        socket.set_send_buffer_size(128 << 10)?;
        socket.connect_timeout(&server.addr().into(), PATIENCE)?;
        Ok(Flood { client: Client::over(socket.into())?, sent: 0, received: 0 })
    }

    /// Sends without reading until the server takes no more.
    pub fn send_until_held_back(&mut self) -> Result<()> {
        self.client.stream().set_write_timeout(Some(STALL))?;
        loop {
            match self.send_some() {
                Err(error) if timed_out(&error) => return Ok(()),
                outcome => outcome.context("the server hung up on a slow reader")?,
            }
            let unread = self.sent - self.received;
            ensure!(unread < UNBOUNDED, "no back-pressure: the server took {unread} bytes unread");
        }
    }

    /// Writes once.
    pub fn send_some(&mut self) -> io::Result<()> {
        self.sent += self.client.stream().write(text_from(self.sent))?;
        Ok(())
    }

    /// Reads and compares the echo of every whole line sent so far.
    pub fn catch_up(&mut self) -> Result<()> {
        let before = &TEXT[..self.sent % TEXT.len()];
        let unfinished = match before.iter().rposition(|&byte| byte == b'\n') {
            Some(newline) => before.len() - newline - 1,
            None => TEXT.iter().rev().take_while(|&&byte| byte != b'\n').count().min(self.sent),
        };
        self.receive_up_to(self.sent - unfinished)
    }

    /// Half-closes, and expects every byte that was sent and then EOF.
    pub fn finish(mut self) -> Result<()> {
        self.client.half_close()?;
        self.receive_up_to(self.sent)?;
        crate::observe::ends_with(&mut self.client, "")
    }

    fn receive_up_to(&mut self, total: usize) -> Result<()> {
        let mut buffer = [0; 16 << 10];
        while self.received < total {
            let (at, expected) = (self.received, text_from(self.received));
            let wanted = buffer.len().min(expected.len()).min(total - at);
            let count = self.client.stream().read(&mut buffer[..wanted]);
            let count = count.with_context(|| format!("the echo stopped at {at} of {total}"))?;
            ensure!(count > 0, "EOF after {at} of {total} bytes");
            ensure!(buffer[..count] == expected[..count], "the echo is wrong after {at} bytes");
            self.received += count;
        }
        Ok(())
    }
}
