//! The checks for exercise 1.2. Each starts your server and talks to it.

use exercise_kit::observe::ends_with;
use exercise_kit::{Result, binary};

/// A client that waits for each reply before it sends the next line was never affected.
#[test]
fn typed_lines_are_answered() -> Result<()> {
    binary!(1).passes("lines::every_byte_and_ending_is_echoed")
}

/// The client sent three lines in one write, so they reached the server together.
#[test]
fn lines_that_arrive_together_are_all_answered() -> Result<()> {
    binary!(1).serve(|server| {
        let mut client = server.connect()?;
        client.send("one\ntwo\nthree\n")?;
        client.half_close()?;
        ends_with(&mut client, "one\ntwo\nthree\n")
    })
}

/// One read brought a line and a half, and the next brought the other half.
#[test]
fn half_a_line_is_kept_for_later() -> Result<()> {
    binary!(1).serve(|server| {
        let mut client = server.connect()?;
        client.send("one\ntw")?;
        client.expect("one\n")?;
        client.send("o\n")?;
        Ok(client.expect("two\n")?)
    })
}

/// What one client left unfinished is its own, and must not turn up in the next one's replies.
#[test]
fn clients_share_no_bytes() -> Result<()> {
    binary!(1).passes("rough_clients::resets_end_one_client_and_leak_nothing")
}
