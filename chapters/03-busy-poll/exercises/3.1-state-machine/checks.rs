//! The checks for exercise 3.1. Some talk to your server, and some call `advance` themselves.

#[path = "../src/connection.rs"]
#[allow(dead_code)]
mod connection;

use std::io::{Read, Write};

use connection::{Connection, Progress};
use exercise_kit::observe::eventually;
use exercise_kit::{Result, binary, ensure, narrow_socket_pair, socket_pair, watched};

/// One read may bring a line, part of one or many. Every whole line in the inbox has to be answered
/// before the call returns, since the client may send nothing more.
#[test]
fn a_line_is_echoed() -> Result<()> {
    binary!(3).passes("lines::every_byte_and_ending_is_echoed")?;
    binary!(3).passes("lines::pipelined_lines_come_back_in_order")
}

/// One client has sent half a line. Waiting for the other half would stop the only thread.
#[test]
fn a_second_client_is_answered() -> Result<()> {
    binary!(3).passes("stalls::second_client_is_answered")
}

/// The kernel took only the start of a long reply, and then said `EAGAIN`. The next call has to go
/// on from the first byte that was not taken, so that count must live in `self.state`.
#[test]
fn a_reply_that_does_not_fit_is_resumed() -> Result<()> {
    watched(|| {
        let (mut client, stream) = narrow_socket_pair()?;
        let mut connection = Connection::new(stream)?;
        let line = (0..10_000).map(|number| format!("{number:05} ")).collect::<String>() + "\n";
        client.write_all(line.as_bytes())?;
        client.set_nonblocking(true)?;
        let mut echo = Vec::new();
        eventually("the whole reply had come", || {
            ensure!((0..50).all(|_| connection.advance() != Progress::Finished), "it hung up");
            let _ = client.read_to_end(&mut echo); // It keeps what came before the `EAGAIN`.
            let right = echo.iter().zip(line.bytes()).take_while(|(a, b)| *a == b).count();
            ensure!(right == echo.len(), "the echo goes wrong after {right} bytes");
            Ok(right == line.len())
        })
    })
}

/// A call that reads until `EAGAIN` never returns while its client keeps sending, and the other
/// clients starve.
#[test]
fn one_call_reads_once() -> Result<()> {
    watched(|| {
        let (mut client, stream) = socket_pair()?;
        let (window, lines) = (stream.try_clone()?, "line\n".repeat(2000));
        let unread = || window.peek(&mut [0; 16384]).unwrap_or(0);
        let mut connection = Connection::new(stream)?;
        client.write_all(lines.as_bytes())?;
        eventually("the lines had arrived", || Ok(unread() == lines.len()))?;
        connection.advance();
        let read = lines.len() - unread();
        ensure!(read <= 4096, "one call read {read} bytes, which is more than one `fill` does");
        Ok(())
    })
}

/// While a reply is unfinished nothing may be read, or a client that never reads could make the
/// server hold any amount.
#[test]
fn a_client_that_does_not_read_is_held_back() -> Result<()> {
    binary!(3).passes("rough_clients::a_slow_reader_is_held_back_and_gets_every_byte")
}

/// The rest is as in chapter 1: a request's work comes before its reply, and after a reply whose
/// `is_last` is set the writing half is shut down.
#[test]
fn the_work_and_the_goodbye_are_as_before() -> Result<()> {
    binary!(3).passes("verbs::each_verb_takes_its_time_and_keeps_its_place")?;
    binary!(3).passes("lines::a_longer_line_is_refused_and_closed")?;
    binary!(3).passes("lines::data_and_fin_together_get_the_echo_and_eof")
}
