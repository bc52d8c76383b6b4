//! The checks for exercise 1.3. Each starts your server and talks to it.

use std::time::{Duration, Instant};

use exercise_kit::observe::{ends_with, greeted};
use exercise_kit::{Context, Flood, Result, binary, ensure};

/// A client connected and said nothing. After a second, and not before, it should see EOF, and the
/// client behind it should be answered.
#[test]
fn a_silent_client_makes_way() -> Result<()> {
    binary!(1).serve(|server| {
        let (start, mut silent) = (Instant::now(), server.connect()?);
        ends_with(&mut silent, "")?;
        // The kernel counts this timeout in whole ticks of its clock.
        let waited = start.elapsed();
        ensure!(waited > Duration::from_millis(950), "it was dropped after only {waited:?}");
        greeted(server).map(drop)
    })
}

/// A client sent and sent, and never read. Once the kernel's buffers were full the server was left
/// waiting, and not in `read`.
#[test]
fn a_client_that_does_not_read_makes_way() -> Result<()> {
    binary!(1).serve(|server| {
        let mut flood = Flood::connect(server)?;
        // This ends in an error if the server has hung up already, which is as good.
        let _ = flood.send_until_held_back();
        greeted(server).map(drop)
    })
}

/// The limit is on each wait for the client, and not on the connection as a whole.
#[test]
fn a_long_request_is_not_silence() -> Result<()> {
    binary!(1).serve(|server| {
        let mut client = server.connect()?;
        client.send("sleep 1100\nstill here\n")?;
        client.expect("sleep 1100\n")?;
        client.expect("still here\n").context("after the sleep")
    })
}
