//! The server under test.

use anyhow::{Context, Result};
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
    pub(crate) fn serve<T>(&self, check: impl FnOnce(&mut Server) -> Result<T>) -> Result<T> {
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
        outcome.with_context(|| format!("server {state}, with this on stderr:\n{stderr:.2000}"))
    }
}
