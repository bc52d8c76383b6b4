//! The checks for exercise 6.4. Each starts your server and talks to it.

use std::time::{Duration, Instant};

use exercise_kit::observe::{busy_with, has_news};
use exercise_kit::{Result, binary, comes_to_rest, ensure};

/// Twenty clients are in `sleep 10000`, and the thread must not be in there with them.
#[test]
fn a_sleeper_stalls_nobody() -> Result<()> {
    binary!(6).passes("stalls::sleep_stalls_nobody")
}

/// A line that arrives during a sleep is an event, but not the end of the sleep. Its edge is spent
/// by the time that the connection wakes, and it has to be answered all the same.
#[test]
fn a_sleep_is_never_cut_short_and_keeps_its_place() -> Result<()> {
    binary!(6).serve(|server| {
        let (start, mut client) = (Instant::now(), busy_with(server, "sleep 200\n")?);
        client.send("after\n")?;
        client.expect("sleep 200\n")?;
        let slept = start.elapsed();
        ensure!(slept >= Duration::from_millis(200), "`sleep 200` took only {slept:?}");
        Ok(client.expect("after\n")?)
    })?;
    binary!(6).passes("verbs::each_verb_takes_its_time_and_keeps_its_place")
}

/// The poller's timeout has to come from the earliest timer, and not from the first that was set.
#[test]
fn a_short_sleep_overtakes_a_long_one() -> Result<()> {
    binary!(6).passes("verbs::a_short_sleep_overtakes_a_long_one")
}

/// Giving a sleeper a turn in every round, to see whether it is due, is busy polling. The poller can
/// be told how long to sleep.
#[test]
fn a_sleeper_costs_nothing() -> Result<()> {
    binary!(6).serve(|server| {
        let sleeper = busy_with(server, "sleep 10000\n")?;
        sleeper.send("unread for now\n")?;
        comes_to_rest(server)?;
        ensure!(!has_news(&sleeper)?, "the server was busy until the sleep was over");
        Ok(())
    })
}

/// An empty inbox used to mean that every reply had been sent. Now one may still be asleep.
#[test]
fn a_sleep_just_before_the_fin_is_answered() -> Result<()> {
    binary!(6).passes("lines::data_and_fin_together_get_the_echo_and_eof")
}

/// Some clients reset their connections while they are asleep, so a timer may find nobody there.
#[test]
fn a_sleeper_may_vanish() -> Result<()> {
    binary!(6).passes("rough_clients::resets_end_one_client_and_leak_nothing")
}
