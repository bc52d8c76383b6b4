//! `crowd --clients COUNT`: as many clients as are asked for, or the reasons why there cannot be.

use std::fs;

use anyhow::{Result, anyhow};

use super::room::{self, Cost, MAX_CLIENTS};
use super::{clients, reading};
use crate::experiment::{Outcome, Reading, Subject, gather};

/// With fewer, the threads that any runtime starts would pass for a thread for each client.
const MIN_CLIENTS: u64 = 20;

/// Reads a count as people type it: 250000, 250,000 or 250_000.
pub fn parse_count(typed: &str) -> Result<usize, String> {
    let groups = Vec::from_iter(typed.trim().split([',', '_']));
    let is_number = |it: &&str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    // Much of the world writes two and a half as 2,5. So the last comma must mark the thousands.
    let ends_well = groups.len() == 1 || groups[groups.len() - 1].len() == 3;
    if !groups.iter().all(is_number) || !ends_well {
        return Err("expected a whole number, such as 250000, 250,000 or 250_000".into());
    }
    match groups.concat().parse() {
        Ok(count @ MIN_CLIENTS..=MAX_CLIENTS) => Ok(count as usize),
        _ => Err(format!("a crowd has from {MIN_CLIENTS} to {MAX_CLIENTS} clients")),
    }
}

/// Runs `crowd` with `count` clients. Only a test has a reason to choose `per_process`.
pub fn run(subject: &Subject, count: usize, per_process: Option<usize>) -> Outcome {
    let per_process = per_process.unwrap_or_else(room::per_process);
    subject.measure(|subject| measure(subject, count, per_process))
}

fn measure(subject: &Subject, count: usize, per_process: usize) -> Result<Reading> {
    let cost = cost_of_a_client(subject, count.min(subject.limits.connections))?;
    room::require(count as u64, per_process as u64, cost)?;

    let server = subject.serve_several()?;
    // The first client also pays for whatever the server sets up once, so it is not counted.
    gather(&server, 1)?;
    let (before, kernel_before) = (server.figures()?, kernel_memory());
    let processes = clients::gather(&server, count, per_process)
        .map_err(|error| anyhow!("{error:#}\nThe server's stderr was:\n{}", server.stderr()))?;
    let (after, kernel_after) = (server.figures()?, kernel_memory());

    let from = match processes.len() {
        1 => "one address".to_owned(),
        several => format!("{several} addresses"),
    };
    let story = format!("connected from {from}, had two echoes each");
    let mut reading = reading(count, &story, count, before, after)?;
    if let Some((before, after)) = kernel_before.zip(kernel_after) {
        let bytes = after.saturating_sub(before) as f64 / count as f64;
        reading = reading.with("kernel_bytes_a_connection", bytes);
    }
    Ok(reading.with("addresses", processes.len() as f64))
}

/// Tries a small crowd on a server of its own. Whether a client costs a thread or a mapping depends
/// on the kernel as well as on the chapter, and this way we need to know neither.
fn cost_of_a_client(subject: &Subject, sample: usize) -> Result<Cost> {
    let server = subject.serve_several()?;
    let totals = || -> Result<[u64; 3]> {
        let figures = server.figures()?;
        // Only Linux has the file, and only Linux has a limit on mappings.
        let maps = fs::read_to_string(format!("/proc/{}/maps", server.id())).unwrap_or_default();
        Ok([figures.memory, figures.threads.unwrap_or(0), maps.lines().count() as u64])
    };
    let before = totals()?;
    let _clients = gather(&server, sample)?;
    let after = totals()?;
    let each = |at: usize| after[at].saturating_sub(before[at]) as f64 / sample as f64;
    let [bytes, threads, mappings] = [0, 1, 2].map(|at| each(at).round() as u64);
    Ok(Cost { bytes, threads, mappings })
}

/// Linux's small objects, page tables and stacks, in bytes, for all the programs on the machine.
fn kernel_memory() -> Option<u64> {
    let text = fs::read_to_string("/proc/meminfo").ok()?;
    let bytes = |name| {
        let rest = text.lines().find_map(|line| line.strip_prefix(name))?;
        Some(1024 * rest.trim_end_matches("kB").trim().parse::<u64>().ok()?)
    };
    ["Slab:", "PageTables:", "KernelStack:"].into_iter().map(bytes).sum()
}

#[test]
fn a_count_is_read_as_people_type_it() {
    for typed in ["250000", "250,000", "250_000", "2,50,000", " 0250000\r"] {
        assert_eq!(parse_count(typed), Ok(250_000), "{typed}");
    }
    for typed in ["", "many", "-50", "250.000", "25,5", "250,", ",250", "2,,500", "1e5", "２５０"]
    {
        assert!(parse_count(typed).unwrap_err().contains("a whole number"), "{typed}");
    }
    for typed in ["0", "19", "10,000,001", "99999999999999999999999"] {
        assert!(parse_count(typed).unwrap_err().contains("from 20 to"), "{typed}");
    }
}
