//! Flags, the banner, and what a server arranges for itself as it starts.

use std::fs;
use std::net::TcpListener;

use anyhow::{Result, ensure};
use harness::PATIENCE;

use crate::Subject;
use crate::observe::{crowd, eventually, greeted, reset_on_drop, while_stopped};
use crate::subject::{HAS_PROCS, HAS_TIMEOUT};

const LATER_FLAGS: [(&str, u32); 2] = [("--idle-timeout", HAS_TIMEOUT), ("--procs", HAS_PROCS)];

pub fn the_banner_comes_first_and_advice_goes_to_stderr(subject: &Subject) -> Result<()> {
    // Starting has already held the first line to `listening on ADDR`.
    subject.serve(|server| {
        greeted(server)?;
        let port = server.addr().port().to_string();
        eventually("stderr named the port to try", || Ok(server.stderr().contains(&port)))?;
        server.kill();
        let more = server.read_line(PATIENCE);
        ensure!(more.is_err(), "stdout has more than the banner: {more:?}");
        Ok(())
    })
}

pub fn help_lists_this_chapters_flags(subject: &Subject) -> Result<()> {
    let mut process = subject.program.with_args(["--help"]).spawn()?;
    ensure!(process.wait(PATIENCE)?.success(), "--help failed: {}", process.stderr());
    let help: String = std::iter::from_fn(|| process.read_line(PATIENCE).ok()).collect();
    // The default is read here and never tried, since that port may be the reader's own server's.
    ensure!(help.contains("--addr") && help.contains("127.0.0.1:7878"), "no --addr in: {help}");
    for (flag, first) in LATER_FLAGS {
        ensure!(help.contains(flag) == (subject.chapter >= first), "wrong about {flag}: {help}");
    }
    Ok(())
}

pub fn a_bad_flag_gets_one_line(subject: &Subject) -> Result<()> {
    refuses(subject, &["--addr"], "--addr")?;
    refuses(subject, &["--addr", "127.0.0.1"], "127.0.0.1")?;
    refuses(subject, &["--addr", "127.0.0.1:65536"], "65536")?;
    refuses(subject, &["--addr", "127.0.0.1:0", "--bogus"], "--bogus")?;
    for (flag, first) in LATER_FLAGS {
        let bad_values: &[&str] = match subject.chapter >= first {
            true => &["0", "-1", "many", "99999999999999999999"],
            false => &["1"],
        };
        for value in bad_values {
            refuses(subject, &["--addr", "127.0.0.1:0", flag, value], flag)?;
        }
    }
    Ok(())
}

pub fn a_port_in_use_gets_one_line(subject: &Subject) -> Result<()> {
    let holder = TcpListener::bind("127.0.0.1:0")?;
    let addr = holder.local_addr()?.to_string();
    refuses(subject, &["--addr", &addr], &addr)
}

/// Expects a failure status, nothing on stdout, and one line on stderr that names the culprit.
fn refuses(subject: &Subject, args: &[&str], culprit: &str) -> Result<()> {
    let mut process = subject.program.with_args(args).spawn()?;
    let (status, stderr) = (process.wait(PATIENCE)?, process.stderr());
    ensure!(matches!(status.code(), Some(1..)), "{args:?} ended with {status}");
    ensure!(stderr.lines().count() == 1 && stderr.contains(culprit), "{args:?} printed {stderr:?}");
    ensure!(process.read_line(PATIENCE).is_err(), "{args:?} printed on stdout");
    Ok(())
}

pub fn the_backlog_is_long(subject: &Subject) -> Result<()> {
    // Linux trims every backlog to this. The usual default is 4,096, against std's 128.
    let most: usize = fs::read_to_string("/proc/sys/net/core/somaxconn")?.trim().parse()?;
    subject.serve(|server| {
        while_stopped(server, || {
            for place in 0..most.min(200) {
                let client = server.connect();
                ensure!(client.is_ok(), "only {place} clients could queue");
                // A connection keeps its place in the queue even after it has been reset.
                reset_on_drop(&client?)?;
            }
            Ok(())
        })?;
        greeted(server).map(drop)
    })
}

pub fn the_descriptor_limit_is_raised(subject: &Subject) -> Result<()> {
    let subject = subject.with(|program| program.with_descriptor_limits(32, 128));
    subject.serve(|server| crowd(server, 64).map(drop))
}

pub fn any_number_of_procs_serves(subject: &Subject) -> Result<()> {
    crowd(&subject.program.serve()?, 20)?;
    for procs in [1, 3, 16] {
        subject.with_procs(procs).serve(|server| crowd(server, 20))?;
    }
    Ok(())
}
