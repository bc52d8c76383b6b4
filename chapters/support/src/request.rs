//! What one line asks for.

use std::time::Duration;

use crate::MAX_LINE;

/// The longest that one request may take, in milliseconds.
const MAX_MILLIS: u64 = 10_000;

/// What the server must do before it replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Nothing: an ordinary line.
    None,
    /// `sleep MS`: wait on a timer.
    Sleep(Duration),
    /// `block MS`: wait in a system call.
    Block(Duration),
    /// `spin MS`: compute.
    Spin(Duration),
}

/// One line from a client, and the answer that it will get.
#[derive(Debug, PartialEq, Eq)]
pub struct Request {
    /// What to do first.
    pub work: Work,
    /// What to send afterwards: the line itself, or `error: …`.
    pub reply: Vec<u8>,
    /// Whether the server hangs up after this reply.
    pub is_last: bool,
}

impl Request {
    /// The request that a whole line makes.
    pub fn parse(line: &[u8]) -> Request {
        let (work, reply) = match work_in(line) {
            Ok(work) => (work, line.to_vec()),
            Err(message) => (Work::None, message.into_bytes()),
        };
        Request { work, reply, is_last: false }
    }

    /// The refusal of a line that is over the limit.
    pub fn too_long() -> Request {
        Request {
            work: Work::None,
            reply: format!("error: a line may have at most {MAX_LINE} bytes\n").into_bytes(),
            is_last: true,
        }
    }
}

fn work_in(line: &[u8]) -> Result<Work, String> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let (Some(verb), Some(digits), None) = (words.next(), words.next(), words.next()) else {
        return Ok(Work::None);
    };
    let work = match verb.to_ascii_lowercase().as_slice() {
        b"sleep" => Work::Sleep,
        b"block" => Work::Block,
        b"spin" => Work::Spin,
        _ => return Ok(Work::None),
    };
    if !digits.iter().all(u8::is_ascii_digit) {
        return Ok(Work::None);
    }
    match String::from_utf8_lossy(digits).parse() {
        Ok(millis @ ..=MAX_MILLIS) => Ok(work(Duration::from_millis(millis))),
        _ => Err(format!("error: MS may be at most {MAX_MILLIS}\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verbs_ignore_case_blanks_and_carriage_returns() {
        let time = Duration::from_millis(25);
        for (line, work) in [
            ("sleep 25\n", Work::Sleep(time)),
            ("  SLEEP \t 025 \r\n", Work::Sleep(time)),
            ("Block 25", Work::Block(time)),
            ("spin 10000\n", Work::Spin(Duration::from_secs(10))),
        ] {
            let request = Request::parse(line.as_bytes());
            assert_eq!((request.work, request.reply), (work, line.into()));
        }
    }

    #[test]
    fn anything_else_is_just_a_line() {
        for line in ["sleep well\n", "sleep\n", "sleep -1\n", "sleep 1 2\n", "nap 5\n", "\n"] {
            let request = Request::parse(line.as_bytes());
            assert_eq!((request.work, request.reply), (Work::None, line.into()));
        }
    }

    #[test]
    fn too_many_milliseconds_are_refused_even_past_u64() {
        for line in ["spin 10001\n", "sleep 99999999999999999999999999\n"] {
            let request = Request::parse(line.as_bytes());
            assert_eq!(request.reply, b"error: MS may be at most 10000\n");
            assert_eq!((request.work, request.is_last), (Work::None, false));
        }
    }
}
