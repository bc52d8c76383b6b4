//! The checks for exercise 2.2. Each starts your server and talks to it.

use exercise_kit::observe::greeted;
use exercise_kit::{Context, Result, binary, stuck_reader};

/// One client echoes 5 bytes and another 10. `stats` is the total, whoever asks.
#[test]
fn stats_counts_every_clients_bytes() -> Result<()> {
    binary!(2).serve(|server| {
        let mut first = greeted(server)?;
        first.send("stats\n")?;
        first.expect("5\n")?;
        let mut second = greeted(server)?;
        second.ping()?;
        second.send("stats\n")?;
        Ok(second.expect("15\n")?)
    })
}

/// One client has sent megabytes and read nothing, so its thread is stopped in `write`. That is as
/// it should be, but the other clients' threads have no reason to wait with it.
#[test]
fn a_client_that_does_not_read_stops_nobody_else() -> Result<()> {
    binary!(2).serve(|server| {
        let slow = stuck_reader(server)?;
        let mut other = greeted(server)?;
        other.ask("stats\n")?;
        other.ping()?;
        slow.finish().context("when the slow client read at last")
    })
}
