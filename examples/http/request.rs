//! Cutting a stream of bytes into requests.

use std::io::{self, ErrorKind, Read};

use crate::response::Status;
use crate::rules::{Request, understand};

/// The most bytes that a request line and its headers may have.
const MAX_HEAD: usize = 16 << 10;
const MAX_HEADERS: usize = 64;
/// Most requests are short, and there may be ten thousand clients.
const FIRST_BUFFER: usize = 1 << 10;

pub enum Next {
    Request(Request),
    /// What came is no request, so nobody can tell where the next one would start.
    Refusal {
        status: Status,
        is_head: bool,
    },
    /// The client hung up or fell silent, between two requests.
    End,
}

/// The bytes that a client has sent and the server has not yet answered: `buffer[start..end]`.
pub struct Inbox {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Inbox {
    pub fn new() -> Inbox {
        Inbox { buffer: vec![0; FIRST_BUFFER], start: 0, end: 0 }
    }

    /// Reads until a whole head has come. One read may bring half of one, or fifty.
    pub fn next(&mut self, mut client: impl Read) -> io::Result<Next> {
        loop {
            if let Some(next) = self.pop() {
                return Ok(next);
            }
            self.make_room();
            let cut_short = match client.read(&mut self.buffer[self.end..]) {
                Ok(0) => Status::BadRequest,
                Ok(count) => {
                    self.end += count;
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::TimedOut => Status::Timeout,
                Err(error) => return Err(error),
            };
            let has_begun = !self.buffer[..self.end].trim_ascii().is_empty();
            return Ok(if has_begun { self.refuse(cut_short) } else { Next::End });
        }
    }

    /// `None` if more bytes are needed.
    fn pop(&mut self) -> Option<Next> {
        let unanswered = &self.buffer[self.start..self.end];
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let status = match head.parse(unanswered) {
            Ok(httparse::Status::Complete(length)) => match understand(&head) {
                Ok(request) => {
                    self.start += length;
                    return Some(Next::Request(request));
                }
                Err(status) => status,
            },
            Ok(httparse::Status::Partial) if unanswered.len() < MAX_HEAD => return None,
            // The refusal names the part that took up the room.
            Ok(httparse::Status::Partial) => match (head.method, head.path) {
                (None, _) if unanswered.trim_ascii().is_empty() => Status::BadRequest,
                (None, _) => Status::UnknownMethod,
                (_, Some(target)) if target.len() <= MAX_HEAD / 2 => Status::HeadTooLarge,
                _ => Status::TargetTooLong,
            },
            Err(httparse::Error::TooManyHeaders) => Status::HeadTooLarge,
            Err(httparse::Error::Version) => return self.pop_other_version(),
            Err(_) => Status::BadRequest,
        };
        Some(self.refuse(status))
    }

    /// httparse knows only 1.0 and 1.1, but a later 1.x is to be served as 1.1.
    fn pop_other_version(&mut self) -> Option<Next> {
        let version = self.buffer[self.start..self.end].splitn_mut(3, |&byte| byte == b' ').last();
        let status = match version.and_then(|it| it.split_at_mut_checked("HTTP/".len())) {
            Some((name, number)) if name == b"HTTP/" => match number {
                [b'1', b'.', minor @ b'2'..=b'9', ..] => {
                    *minor = b'1';
                    return self.pop();
                }
                [b'0' | b'2'..=b'9', ..] => Status::WrongVersion,
                _ => Status::BadRequest,
            },
            _ => Status::BadRequest,
        };
        Some(self.refuse(status))
    }

    fn refuse(&self, status: Status) -> Next {
        let is_head = self.buffer[self.start..self.end].trim_ascii_start().starts_with(b"HEAD ");
        Next::Refusal { status, is_head }
    }

    fn make_room(&mut self) {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == self.buffer.len() {
            self.buffer.resize(MAX_HEAD.min(2 * self.end), 0);
        } else if self.end < FIRST_BUFFER && self.buffer.len() > FIRST_BUFFER {
            // The large head has been answered, and the client may now stay idle.
            self.buffer = self.buffer[..FIRST_BUFFER].to_vec();
        }
    }
}
