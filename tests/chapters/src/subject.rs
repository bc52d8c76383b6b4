//! The server under test.

use std::fmt;

use anyhow::{Context, Error, Result};
use harness::{Program, Server};

/// The first chapter with `--idle-timeout`.
pub(crate) const HAS_TIMEOUT: u32 = 9;
/// The first chapter with `--procs`.
pub(crate) const HAS_PROCS: u32 = 10;

/// A way to start a server, and the chapter that it should behave like.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) program: Program,
    pub(crate) chapter: u32,
    procs: usize,
}

impl Subject {
    /// `program` must take the flags that the chapter's own binary takes.
    pub fn new(program: Program, chapter: u32) -> Subject {
        // Fixed, so that a check means the same on a machine with any number of cores.
        Subject { program, chapter, procs: 2 }
    }

    /// How many tasks the server can run at once, if it is not a thread for each client.
    pub(crate) fn procs(&self) -> usize {
        if self.chapter >= HAS_PROCS { self.procs } else { 1 }
    }

    pub(crate) fn with_procs(&self, procs: usize) -> Subject {
        Subject { procs, ..self.clone() }
    }

    pub(crate) fn with(&self, change: impl FnOnce(&Program) -> Program) -> Subject {
        Subject { program: change(&self.program), ..self.clone() }
    }

    /// Starts a server of its own for `check`. A failure comes with what the server had to say,
    /// and a panic in the server is a failure even if every client was satisfied.
    pub fn serve<T>(&self, check: impl FnOnce(&mut Server) -> Result<T>) -> Result<T> {
        let mut server = match self.chapter {
            HAS_PROCS.. => self.program.with_args(["--procs", &self.procs.to_string()]).serve(),
            _ => self.program.serve(),
        }?;
        let outcome = check(&mut server);
        let state = server.status().map_or("still running".into(), |status| status.to_string());
        server.kill();
        let stderr = server.stderr();
        let outcome = outcome.and_then(|value| {
            anyhow::ensure!(!stderr.contains("panicked at"), "the server panicked");
            Ok(value)
        });
        outcome.context(Aftermath { state, stderr })
    }
}

/// What had become of the server when a check failed.
#[derive(Debug)]
struct Aftermath {
    state: String,
    stderr: String,
}

impl fmt::Display for Aftermath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "server {}, with this on stderr:\n{:.2000}", self.state, self.stderr)
    }
}

/// Retells a check's failure for a reader: the cause first, and then whatever the server said
/// beyond its usual advice.
pub fn readable(error: Error) -> Error {
    let Some(Aftermath { state, stderr }) = error.downcast_ref() else { return error };
    let causes = error.chain().map(ToString::to_string);
    let causes: Vec<_> = causes.filter(|cause| !cause.contains("with this on stderr:")).collect();
    let mut text = causes.join(": ");
    if state != "still running" {
        text += &format!("\nThe server had ended ({state}).");
    }
    let is_news = |line: &&str| !line.is_empty() && !line.starts_with("try `nc ");
    let said: Vec<_> = stderr.lines().filter(is_news).take(20).collect();
    if !said.is_empty() {
        text += &format!("\nThe server said:\n  {:.2000}", said.join("\n  "));
    }
    Error::msg(text)
}
