//! `sleep`, `block` and `spin`, as one client sees them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::Subject;
use crate::observe::{busy_with, greeted, has_news, is_refused};

pub fn each_verb_takes_its_time_and_keeps_its_place(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let mut client = greeted(server)?;
        for (line, millis) in [
            ("sleep 25\n", 25),
            ("Block\t25\r\n", 25),
            ("  SPIN  015 \n", 15),
            ("sleep 1\n", 1),
            ("sleep 0\n", 0),
            ("block 0\n", 0),
            ("spin 0\n", 0),
        ] {
            let start = Instant::now();
            client.send(format!("{line}after\n"))?;
            client.expect(line)?;
            let time = start.elapsed();
            ensure!(time >= Duration::from_millis(millis), "{line:?} took only {time:?}");
            client.expect("after\n")?;
        }
        Ok(())
    })
}

pub fn spin_uses_cpu(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let mut client = greeted(server)?;
        let before = server.figures()?.cpu;
        client.send("spin 40\n")?;
        client.expect("spin 40\n")?;
        // Another process's clock can lag by a scheduler tick.
        let used = server.figures()?.cpu - before;
        ensure!(used >= Duration::from_millis(25), "`spin 40` used {used:?} of CPU");
        Ok(())
    })
}

pub fn too_many_milliseconds_are_refused_however_typed(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let mut client = server.connect()?;
        for verb in ["sleep", "block", "spin", "SLEEP", " \tBlock ", "sPiN\t"] {
            for rest in ["10001\n", "10001 \r\n", "4294967296\n", "18446744073709551616\n"] {
                let line = format!("{verb} {rest}");
                client.send(&line)?;
                is_refused(&mut client).with_context(|| format!("after {line:?}"))?;
            }
        }
        Ok(client.ping()?)
    })
}

pub fn near_misses_are_just_lines(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let mut client = server.connect()?;
        // Any of these that was taken for a verb would be refused for its number.
        for line in [
            "sleep well\n",
            "sleep\n",
            "sleep -99999\n",
            "block 99999 times\n",
            "spin 99999ms\n",
            "spin99999\n",
            "sleepy 99999\n",
            "do sleep 99999\n",
        ] {
            client.send(line)?;
            client.expect(line)?;
        }
        Ok(())
    })
}

/// The new timer has to cut short a wait that was worked out for the old one.
pub fn a_short_sleep_overtakes_a_long_one(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let long = busy_with(server, "sleep 10000\n")?;
        for _ in 0..10 {
            busy_with(server, "sleep 2\n")?.expect("sleep 2\n")?;
        }
        ensure!(!has_news(&long)?, "the short sleeps waited for the long one");
        Ok(())
    })
}
