//! The checks for exercise 3.2. They call `advance` themselves, on a socket with very little room.

#[path = "../src/connection.rs"]
#[allow(dead_code)]
mod connection;

use std::io::{Read, Write};

use connection::{Connection, Progress};
use exercise_kit::observe::eventually;
use exercise_kit::{Result, ensure, narrow_socket_pair, watched};

/// A reply that the kernel takes in one write was never affected.
#[test]
fn a_short_line_is_echoed() -> Result<()> {
    watched(|| is_echoed(&numbers(10)))
}

/// The socket has room for a few thousand bytes at a time, and the client reads only between calls
/// of `advance`. So each call has to return when the socket is full.
#[test]
fn a_long_line_survives_a_slow_link() -> Result<()> {
    watched(|| is_echoed(&numbers(10_000)))
}

/// What is remembered of one reply must not be applied to the next.
#[test]
fn the_next_reply_starts_at_its_own_start() -> Result<()> {
    watched(|| is_echoed(&(numbers(8000) + &numbers(2000))))
}

/// A line in which no stretch looks like another.
fn numbers(count: usize) -> String {
    (0..count).map(|number| format!("{number:05} ")).collect::<String>() + "\n"
}

fn is_echoed(text: &str) -> Result<()> {
    let (mut client, stream) = narrow_socket_pair()?;
    let mut connection = Connection::new(stream)?;
    client.write_all(text.as_bytes())?;
    client.set_nonblocking(true)?;
    let mut echo = Vec::new();
    eventually("the whole reply had come", || {
        ensure!((0..50).all(|_| connection.advance() != Progress::Finished), "it hung up");
        let _ = client.read_to_end(&mut echo); // It keeps what came before the `EAGAIN`.
        let right = echo.iter().zip(text.bytes()).take_while(|(a, b)| *a == b).count();
        let around = echo[right.saturating_sub(18)..echo.len().min(right + 18)].escape_ascii();
        ensure!(right == echo.len(), "the echo goes wrong after {right} bytes: \"…{around}…\"");
        Ok(right == text.len())
    })
}
