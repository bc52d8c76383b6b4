//! Cutting a stream of bytes into requests.

use std::io::{self, ErrorKind, Read};

use crate::response::Status;

/// The most bytes that a request line and its headers may have.
const MAX_HEAD: usize = 16 << 10;
const MAX_HEADERS: usize = 64;
/// Most requests are short, and there may be ten thousand clients.
const FIRST_BUFFER: usize = 1 << 10;

/// As much of a request as this server cares about.
pub struct Request {
    pub method: Method,
    pub is_for_root: bool,
    pub keeps_alive: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Get,
    Head,
    Other,
}

pub enum Next {
    Request(Request),
    /// What came is no request, so nobody can tell where the next one would start.
    Refusal(Status),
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
            return Ok(if has_begun { Next::Refusal(cut_short) } else { Next::End });
        }
    }

    /// `None` if more bytes are needed.
    fn pop(&mut self) -> Option<Next> {
        let unanswered = &self.buffer[self.start..self.end];
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        Some(match head.parse(unanswered) {
            Ok(httparse::Status::Complete(length)) => {
                self.start += length;
                understand(&head)
            }
            Ok(httparse::Status::Partial) if unanswered.len() < MAX_HEAD => return None,
            Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                Next::Refusal(Status::HeadTooLarge)
            }
            Err(_) => Next::Refusal(Status::BadRequest),
        })
    }

    fn make_room(&mut self) {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == self.buffer.len() {
            self.buffer.resize(MAX_HEAD.min(2 * self.end), 0);
        }
    }
}

fn understand(head: &httparse::Request) -> Next {
    let values = |name: &'static str| {
        let named = head.headers.iter().filter(move |it| it.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value)
    };
    let asks_to = |wish: &str| {
        let mut wishes = values("connection").flat_map(|list| list.split(|&byte| byte == b','));
        wishes.any(|it| it.trim_ascii().eq_ignore_ascii_case(wish.as_bytes()))
    };
    let is_http_1_1 = head.version == Some(1);
    if is_http_1_1 && values("host").count() != 1 {
        return Next::Refusal(Status::NoHost);
    }
    // No page here takes a body. We answer and hang up, so that one is never taken for a request.
    let has_body = values("transfer-encoding").next().is_some()
        || values("content-length").any(|length| length != b"0");
    Next::Request(Request {
        method: match head.method {
            Some("GET") => Method::Get,
            Some("HEAD") => Method::Head,
            _ => Method::Other,
        },
        is_for_root: head.path.and_then(|target| target.split('?').next()) == Some("/"),
        keeps_alive: !has_body && !asks_to("close") && (is_http_1_1 || asks_to("keep-alive")),
    })
}
