//! `hop`: how many threads have to wake for one request?

use std::time::{Duration, Instant};

use anyhow::Result;

use super::outcome::Skip;
use super::{Experiment, Reading, Subject};

const REQUESTS: u32 = 1000;
/// Without a pause, the next request may arrive before the server has gone to sleep, and the
/// figure would measure that race.
const PAUSE: Duration = Duration::from_micros(100);

pub const HOP: Experiment = Experiment {
    name: "hop",
    unit: "/req",
    figure: "the server's OS context switches a request, in one client's ping-pong",
    wall: "1.6 or more",
    if_wall: "The thread that learns that the socket is ready is not the one that serves it. One \
        thread wakes only to wake another, and both have to go back to sleep.",
    if_clear: "The thread that learns that the socket is ready serves it too. It sleeps once a \
        request, or never if it polls busily.",
    measure,
};

fn measure(subject: &Subject) -> Result<Reading> {
    let server = subject.serve()?;
    let mut client = server.connect()?;
    client.ping()?;
    let switches =
        || anyhow::Ok(server.figures()?.context_switches.ok_or(Skip::Absent("switches"))?);

    let (before, mut waited) = (switches()?, Duration::ZERO);
    for _ in 0..REQUESTS {
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        client.ping()?;
        waited += start.elapsed();
    }
    let total = switches()?.saturating_sub(before);

    let each = total as f64 / f64::from(REQUESTS);
    let round_trip = (waited / REQUESTS).as_secs_f64() * 1e6;
    let account = format!(
        "One client sent {REQUESTS} lines, with a short pause after each echo. The server's \
         threads gave up their cores {total} times, or {each:.2} times a request. The mean round trip \
         took {round_trip:.0} µs."
    );
    Ok(Reading::ratio(each, each >= 1.6, account).with("round_trip_us", round_trip))
}
