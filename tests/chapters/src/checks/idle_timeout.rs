//! `--idle-timeout`. A busy machine may drop a client late, but nothing excuses dropping it early.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use harness::{PATIENCE, timed_out};

use crate::Subject;
use crate::flood::Flood;
use crate::observe::{ends_with, while_stopped};

const TIMEOUT: Duration = Duration::from_millis(300);

fn impatient(subject: &Subject) -> Subject {
    subject.with(|program| program.with_args(["--idle-timeout", &TIMEOUT.as_millis().to_string()]))
}

pub fn a_silent_client_is_dropped_but_never_early(subject: &Subject) -> Result<()> {
    impatient(subject).serve(|server| {
        let start = Instant::now();
        let (mut silent, mut mid_line) = (server.connect()?, server.connect()?);
        mid_line.send("never finish")?;
        ends_with(&mut silent, "")?;
        ensure!(start.elapsed() >= TIMEOUT, "dropped after only {:?}", start.elapsed());
        // If its bytes came too late to be read, this one is reset and not closed.
        let end = mid_line.read_to_end();
        ensure!(!end.as_ref().is_err_and(timed_out), "a client that stopped in mid-line was kept");
        Ok(())
    })
}

pub fn a_client_that_does_not_read_is_dropped(subject: &Subject) -> Result<()> {
    impatient(subject).serve(|server| {
        let (start, mut flood) = (Instant::now(), Flood::connect(server)?);
        loop {
            match flood.send_some() {
                Err(error) if !timed_out(&error) => break,
                _ => ensure!(start.elapsed() < PATIENCE, "the client was never dropped"),
            }
        }
        ensure!(start.elapsed() >= TIMEOUT, "dropped after only {:?}", start.elapsed());
        Ok(())
    })
}

pub fn each_request_starts_the_clock_again(subject: &Subject) -> Result<()> {
    impatient(subject).serve(|server| {
        let (mut last_heard, mut client) = (Instant::now(), server.connect()?);
        for _ in 0..8 {
            let now = Instant::now();
            // A failure is the server's right if this thread was kept waiting for long enough.
            if client.ping().is_err() {
                break;
            }
            last_heard = now;
            sleep(TIMEOUT / 6);
        }
        let end = client.read_to_end();
        ensure!(!end.as_ref().is_err_and(timed_out), "the client was never dropped");
        let silence = last_heard.elapsed();
        ensure!(silence >= TIMEOUT, "dropped only {silence:?} after a request");
        Ok(())
    })
}

pub fn waiting_for_a_reply_is_not_idling(subject: &Subject) -> Result<()> {
    let requests = format!("sleep {}\nafter\n", TIMEOUT.as_millis() + 50);
    impatient(subject).serve(|server| {
        // The requests are there before the server first looks, however slow this thread is.
        let mut client = while_stopped(server, || {
            let client = server.connect()?;
            client.send(&requests)?;
            client.half_close()?;
            Ok(client)
        })?;
        ends_with(&mut client, &requests)
    })
}
