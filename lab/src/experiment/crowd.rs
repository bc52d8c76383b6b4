//! `crowd` and `needle`: what idle clients cost, by being there and on each request of another.

pub mod clients;
pub mod large;
pub mod room;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use harness::{Client, Figures, Server};

use super::outcome::Skip;
use super::subject::gather;
use super::{Experiment, Reading, Subject};

pub const CROWD: Experiment = Experiment {
    name: "crowd",
    unit: "thrds",
    figure: "the server's threads, with many idle clients",
    goal: "fewer than one thread for every two clients",
    if_wall: "Each client has a thread, asleep in `read`. Besides the memory counted here, each \
        thread has a stack in the kernel and a place in its scheduler, and the system limits how \
        many there may be.",
    if_clear: "A client that says nothing costs some memory, and no thread.",
    measure: &crowd,
};

pub const NEEDLE: Experiment = Experiment {
    name: "needle",
    unit: "ratio",
    figure: "CPU a request for one busy client among the idle ones, against that client alone",
    goal: "a ratio under 4",
    if_wall: "To find the one socket that is ready, the server or the kernel goes through all of \
        them, so every request pays for the whole crowd.",
    if_clear: "The kernel says which socket is ready, so the idle ones are never looked at.",
    measure: &needle,
};

fn crowd(subject: &Subject) -> Result<Reading> {
    let server = subject.serve_several()?;
    // The first client also pays for whatever the server sets up once.
    let _first = gather(&server, 1)?;
    let before = server.figures()?;
    let clients = subject.limits.connections;
    let others = gather(&server, clients - 1)?;
    reading(clients, "connected, had one echo each", others.len(), before, server.figures()?)
}

/// Of the `clients`, `added` came between the two sets of figures.
fn reading(
    clients: usize,
    story: &str,
    added: usize,
    before: Figures,
    after: Figures,
) -> Result<Reading> {
    let bytes = after.memory.saturating_sub(before.memory) as f64 / added as f64;
    let threads = after.threads.ok_or(Skip::Absent("threads"))?;
    let account = format!(
        "{clients} clients {story} and fell silent. The server's thread count was then {threads}, \
         and its resident memory had grown by {bytes:.0} bytes a connection."
    );
    let reading = Reading::count(threads as f64, 2 * threads >= clients as u64, account);
    Ok(reading.with("clients", clients as f64).with("bytes_a_connection", bytes))
}

fn needle(subject: &Subject) -> Result<Reading> {
    let server = subject.serve_several()?;
    let mut busy = server.connect()?;
    let idle = subject.limits.connections - 1;
    // By turns, so that a slow spell of the machine's does not fall on one side only.
    let (mut alone, mut among) = (f64::MAX, f64::MAX);
    for _ in 0..2 {
        alone = alone.min(cpu_a_request(&server, &mut busy)?);
        let _crowd = gather(&server, idle)?;
        among = among.min(cpu_a_request(&server, &mut busy)?);
    }

    let ratio = among / alone;
    let account = format!(
        "One client sent line after line, each time waiting for the echo. Alone, a request cost \
         the server {alone:.1} µs of CPU. Among {idle} idle clients it cost {among:.1} µs, which \
         is {ratio:.1} times as much."
    );
    let reading = Reading::ratio(ratio, ratio >= 4.0, account).with("idle_clients", idle as f64);
    Ok(reading.with("alone_us", alone).with("crowded_us", among))
}

/// In microseconds: the least of a few rounds, since other programs can only add to a cost.
fn cpu_a_request(server: &Server, client: &mut Client) -> Result<f64> {
    const ROUNDS: usize = 6;
    const ROUND: Duration = Duration::from_millis(20);

    client.ping()?;
    let mut costs = Vec::new();
    for _ in 0..ROUNDS {
        let (before, start, mut requests) = (server.cpu_time()?, Instant::now(), 0);
        while requests == 0 || start.elapsed() < ROUND {
            client.ping()?;
            requests += 1;
        }
        costs.push((server.cpu_time()? - before) / requests);
    }
    let least = costs.into_iter().filter(|cost| !cost.is_zero()).min();
    Ok(least.context("the server's CPU clock did not move")?.as_secs_f64() * 1e6)
}
