//! What to say, and how it goes on the wire.

use std::io::{self, Write};
use std::time::SystemTime;

use httpdate::HttpDate;

use crate::request::{Method, Request};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Ok,
    BadRequest,
    NoHost,
    NotFound,
    WrongMethod,
    Timeout,
    HeadTooLarge,
}

pub struct Response {
    status: Status,
    has_body: bool,
    pub keeps_alive: bool,
}

impl Response {
    pub fn to(request: &Request) -> Response {
        let status = match (request.is_for_root, request.method) {
            (false, _) => Status::NotFound,
            (true, Method::Get | Method::Head) => Status::Ok,
            (true, Method::Other) => Status::WrongMethod,
        };
        let has_body = request.method != Method::Head;
        Response { status, has_body, keeps_alive: request.keeps_alive }
    }

    pub fn refusal(status: Status) -> Response {
        Response { status, has_body: true, keeps_alive: false }
    }

    pub fn encode(&self, wire: &mut Vec<u8>) -> io::Result<()> {
        let (status, body) = self.status.words();
        let (date, length) = (HttpDate::from(SystemTime::now()), body.len());
        let connection = if self.keeps_alive { "keep-alive" } else { "close" };
        let allow = if self.status == Status::WrongMethod { "Allow: GET, HEAD\r\n" } else { "" };
        let body = if self.has_body { body } else { "" };
        write!(
            wire,
            "HTTP/1.1 {status}\r\n\
             Date: {date}\r\n\
             Content-Type: text/plain; charset=utf-8\r\n\
             Content-Length: {length}\r\n\
             Connection: {connection}\r\n\
             {allow}\r\n\
             {body}"
        )
    }
}

impl Status {
    /// The status line and the body.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Status::Ok => ("200 OK", "Hello, world!\n"),
            Status::BadRequest => ("400 Bad Request", "That is not an HTTP/1 request.\n"),
            Status::NoHost => ("400 Bad Request", "HTTP/1.1 needs exactly one Host header.\n"),
            Status::NotFound => ("404 Not Found", "The only page is /.\n"),
            Status::WrongMethod => ("405 Method Not Allowed", "Use GET or HEAD.\n"),
            Status::Timeout => ("408 Request Timeout", "The headers took too long to arrive.\n"),
            Status::HeadTooLarge => (
                "431 Request Header Fields Too Large",
                "A request may have 64 headers, and 16 KiB in all.\n",
            ),
        }
    }
}
