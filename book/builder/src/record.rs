//! Runs the transcripts' commands again, and writes down what they print.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::text::{names_in, report};
use crate::transcript::{self, Step};

/// Records each transcript whose name starts with one of `prefixes`, or all if there are none.
pub fn record(book: &Path, prefixes: &[&str]) -> Result<()> {
    let book = book.canonicalize()?;
    let checkout = book.parent().context("the book must be inside the repository")?;
    let files = names_in(&book.join("transcripts"))?;
    let mut names = Vec::from_iter(files.iter().filter_map(|file| file.strip_suffix(".txt")));
    for prefix in prefixes {
        let is_known = names.iter().any(|name| name.starts_with(prefix));
        ensure!(is_known, "nothing in book/transcripts has a name that starts with {prefix:?}");
    }
    names.retain(|name| prefixes.is_empty() || prefixes.iter().any(|it| name.starts_with(it)));

    let mut problems = Vec::new();
    for name in names {
        eprintln!("recording {name}");
        let path = book.join(format!("transcripts/{name}.txt"));
        let steps = transcript::parse(&fs::read_to_string(&path)?);
        match steps.and_then(|steps| play(checkout, &steps)) {
            Ok(text) => fs::write(path, text)?,
            Err(error) => problems.push(format!("{name} is left as it was: {error:#}")),
        }
    }
    report(&problems)
}

fn play(checkout: &Path, steps: &[Step]) -> Result<String> {
    let mut started = Vec::new();
    for step in steps {
        let mut running = Running::start(checkout, step)?;
        let outcome = if step.is_server { running.await_banner() } else { running.await_exit() };
        outcome.with_context(|| format!("`{}`", step.command))?;
        started.push(running);
    }
    if steps.iter().any(|step| step.is_server) {
        // A server may still be logging the last client's departure.
        thread::sleep(Duration::from_millis(200));
    }

    let mut text = String::new();
    for (step, running) in steps.iter().zip(&started) {
        writeln!(text, "{} {}", if step.is_server { '&' } else { '$' }, step.command)?;
        let output = running.output()?.replace(&format!("{}/", checkout.display()), "");
        for line in output.trim_end().lines() {
            // The next recording would run it.
            ensure!(!transcript::is_command(line), "the output {line:?} looks like a command");
            writeln!(text, "{}", line.trim_end())?;
        }
    }
    Ok(text)
}

/// A command, which is stopped when this is dropped.
struct Running {
    child: Child,
    /// Both stdout and stderr, in the order that a terminal would show them.
    log: NamedTempFile,
}

impl Running {
    fn start(checkout: &Path, step: &Step) -> Result<Running> {
        let log = NamedTempFile::new()?;
        let output = File::options().append(true).open(&log)?;
        // With `exec`, the process that we stop is the server and not a shell around it.
        let prefix = if step.is_server { "exec env " } else { "" };
        let child = Command::new("bash")
            .args(["-c", &format!("{prefix}{}", step.command)])
            .current_dir(checkout)
            .envs([("CARGO_TERM_QUIET", "true"), ("NO_COLOR", "1"), ("RUST_BACKTRACE", "0")])
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
            .context("cannot start bash")?;
        Ok(Running { child, log })
    }

    /// No client starts before this returns, so none talks to another program on the same port.
    fn await_banner(&mut self) -> Result<()> {
        while !self.output()?.lines().any(|line| line.starts_with("listening on ")) {
            if self.child.try_wait()?.is_some() {
                bail!("ended without listening:\n{}", self.output()?);
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    fn await_exit(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        ensure!(status.success(), "ended with {status}:\n{}", self.output()?);
        Ok(())
    }

    fn output(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.log)?).into_owned())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // Not SIGKILL: strace passes this one on to the server that it is tracing.
            let _ = kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM);
            let _ = self.child.wait();
        }
    }
}
