//! The longest that any message waits, while other clients' tasks are doing something slow.

use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use common::{STALL, STALL_MARK};

use crate::{Message, connect, exchange, message};

const PAUSE: Duration = Duration::from_millis(1);

pub fn run(port: u16, hogs: usize) -> Result<()> {
    let hogs = (0..hogs).map(|_| connect(port)).collect::<Result<Vec<_>>>()?;
    let bystander = connect(port)?;
    // The first time, a runtime may have threads to start.
    episode(&hogs, &bystander)?;
    common::report(&[("ms", episode(&hogs, &bystander)?.as_secs_f64() * 1e3)]);
    Ok(())
}

fn episode(hogs: &[TcpStream], bystander: &TcpStream) -> Result<Duration> {
    let mut marked = message(0);
    marked[0] = STALL_MARK;
    let (start, mut longest) = (Instant::now(), Duration::ZERO);
    // A task echoes the mark first and stalls afterwards, so the echo says that it has begun.
    for hog in hogs {
        longest = longest.max(timed(hog, &marked)?);
    }
    for serial in 1.. {
        longest = longest.max(timed(bystander, &message(serial))?);
        thread::sleep(PAUSE);
        if start.elapsed() > STALL.mul_f64(0.8) {
            break;
        }
    }
    for hog in hogs {
        exchange(hog, &message(0))?;
        ensure!(start.elapsed() >= STALL, "the server skipped the slow work");
    }
    Ok(longest)
}

fn timed(stream: &TcpStream, message: &Message) -> Result<Duration> {
    let start = Instant::now();
    exchange(stream, message)?;
    Ok(start.elapsed())
}
