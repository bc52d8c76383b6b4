//! Cutting a stream of bytes into requests.

use std::io::{self, ErrorKind, Read};

use crate::Request;

/// The longest line, in bytes, not counting its `\n` or `\r\n`.
pub const MAX_LINE: usize = 64 * 1024;

/// Most clients send short lines, and there may be ten thousand of them.
const FIRST_BUFFER: usize = 256;

/// A read of short lines is a lot of replies, and a server with one thread owes them all before
/// the next client has a turn.
const MAX_READ: usize = 4096;

/// How much of a refused line is read and dropped before the server loses patience.
const MAX_DISCARDED: usize = 16 * 1024 * 1024;

/// The bytes that a client has sent and the server has not yet answered.
///
/// TCP keeps no boundaries: one `read` may return half a line, or fifty lines.
#[derive(Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    /// `buffer[start..end]` is unanswered, and its first `searched` bytes hold no newline.
    start: usize,
    end: usize,
    searched: usize,
    phase: Phase,
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Open,
    /// Dropping the rest of a line that is too long. Closing a socket with unread bytes resets
    /// the connection, and the reset could overtake the reply that explains it.
    Discarding { so_far: usize },
    /// There is nothing more to read.
    Ended,
}

impl Inbox {
    /// An inbox for a new client.
    pub fn new() -> Inbox {
        Inbox::default()
    }

    /// Reads until there is a whole request. `None` means that the client has no more.
    pub fn read_request(&mut self, mut client: impl Read) -> io::Result<Option<Request>> {
        loop {
            match self.pop() {
                None if !self.is_finished() => self.fill(&mut client)?,
                request => return Ok(request),
            }
        }
    }

    /// Reads once. Call it only after [`pop`](Self::pop) has returned `None`, which is what
    /// bounds the buffer.
    pub fn fill(&mut self, mut client: impl Read) -> io::Result<()> {
        self.make_room();
        let limit = self.buffer.len().min(self.end + MAX_READ);
        loop {
            match client.read(&mut self.buffer[self.end..limit]) {
                Ok(0) => self.phase = Phase::Ended,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            }
            return Ok(());
        }
    }

    /// Takes the next request, if all of it has arrived.
    pub fn pop(&mut self) -> Option<Request> {
        let unanswered = &self.buffer[self.start..self.end];
        let newline = unanswered[self.searched..].iter().position(|&byte| byte == b'\n');
        let line = &unanswered[..newline.map_or(unanswered.len(), |at| self.searched + at + 1)];

        if matches!(self.phase, Phase::Discarding { .. }) {
            self.discard(newline.is_some());
            None
        } else if without_ending(line).len() > MAX_LINE {
            self.discard(newline.is_some());
            Some(Request::too_long())
        } else if newline.is_some() || (self.phase == Phase::Ended && !line.is_empty()) {
            self.start += line.len();
            self.searched = 0;
            Some(Request::parse(line))
        } else {
            self.searched = line.len();
            None
        }
    }

    /// Whether the last request has been taken, and no other will come.
    pub fn is_finished(&self) -> bool {
        self.phase == Phase::Ended && self.start == self.end
    }

    fn discard(&mut self, line_is_over: bool) {
        let mut total = self.end - self.start;
        if let Phase::Discarding { so_far } = self.phase {
            total += so_far;
        }
        let ended = line_is_over || total > MAX_DISCARDED || self.phase == Phase::Ended;
        self.phase = if ended { Phase::Ended } else { Phase::Discarding { so_far: total } };
        (self.start, self.searched) = (self.end, 0);
    }

    fn make_room(&mut self) {
        // A read that filled the buffer hints at more to come. The limit leaves room for "\r\n".
        if self.end == self.buffer.len() {
            let size = (2 * self.buffer.len()).clamp(FIRST_BUFFER, MAX_LINE + 2);
            self.buffer.resize(size, 0);
        }
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
    }
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A client whose bytes arrive `step` at a time.
    struct Trickle<'a> {
        bytes: &'a [u8],
        step: usize,
    }

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            assert!(!buffer.is_empty(), "an empty read would be taken for EOF");
            let count = self.step.min(buffer.len());
            self.bytes.read(&mut buffer[..count])
        }
    }

    fn replies(mut client: impl Read) -> Vec<Vec<u8>> {
        let mut inbox = Inbox::new();
        std::iter::from_fn(|| inbox.read_request(&mut client).unwrap())
            .map(|request| request.reply)
            .collect()
    }

    #[test]
    fn lines_are_the_same_however_the_bytes_are_cut() {
        let bytes = b"one\r\n\n\xff\0\nlast";
        for step in 1..=bytes.len() {
            let expected: [&[u8]; 4] = [b"one\r\n", b"\n", b"\xff\0\n", b"last"];
            assert_eq!(replies(Trickle { bytes, step }), expected);
        }
    }

    #[test]
    fn the_limit_is_exact_for_every_line_ending() {
        for ending in ["\n", "\r\n", ""] {
            for step in [1, 1000, usize::MAX] {
                let longest = "x".repeat(MAX_LINE) + ending;
                let bytes = longest.as_bytes();
                assert_eq!(replies(Trickle { bytes, step }), [bytes]);

                let too_long = format!("x{longest}never answered\n");
                let bytes = too_long.as_bytes();
                assert_eq!(replies(Trickle { bytes, step }), [Request::too_long().reply]);
            }
        }
    }

    #[test]
    fn a_refused_line_is_read_to_its_end() {
        let line = "x".repeat(10 * MAX_LINE) + "\n";
        let mut unread = line.as_bytes();
        assert_eq!(replies(&mut unread), [Request::too_long().reply]);
        assert_eq!(unread, b"");
    }

    #[test]
    fn an_endless_line_is_given_up_on() {
        assert_eq!(replies(io::repeat(b'x')), [Request::too_long().reply]);
    }
}
