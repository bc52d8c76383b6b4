//! Clients that behave badly, at a steady and bounded rate.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use chapter_tests::observe::reset_on_drop;
use harness::Client;

/// The server's limit on a silent client. wrk's busy ones must never come near it.
pub const TIMEOUT: Duration = Duration::from_secs(5);
/// How many stall at once.
const STALLED: usize = 100;
/// The stalled ones, and the resets that a busy server has not yet seen.
pub const MOST_AT_ONCE: u64 = 2 * STALLED as u64;
const PAUSE: Duration = Duration::from_millis(20);
const HALF_A_REQUEST: &str = "GET / HTTP/1.1\r\nHost: loc";
const REQUEST: &str = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";

/// Returns what they did, in a sentence.
pub fn pester(server: SocketAddr, is_over: impl Fn() -> bool) -> Result<String> {
    let (mut resets, mut timeouts, mut stalled) = (0, 0, VecDeque::new());
    while !is_over() {
        // Before a request, in the middle of one, and with many replies on their way.
        for words in [String::new(), HALF_A_REQUEST.into(), REQUEST.repeat(50)] {
            connect(server)?.send(words)?;
            resets += 1;
        }
        let staller = connect(server)?;
        staller.send(HALF_A_REQUEST)?;
        stalled.push_back(staller);
        if stalled.len() >= STALLED {
            let reply = stalled.pop_front().expect("there are many").read_line()?;
            ensure!(reply.starts_with(b"HTTP/1.1 408"), "a staller got {}", reply.escape_ascii());
            timeouts += 1;
        }
        thread::sleep(PAUSE);
    }
    Ok(format!("Beside them, {resets} clients reset, and {timeouts} stalled and got a 408."))
}

/// A client whose drop is a reset.
fn connect(server: SocketAddr) -> Result<Client> {
    let client = Client::connect(server)?;
    reset_on_drop(&client)?;
    Ok(client)
}
