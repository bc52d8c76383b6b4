//! Who is measured.

use std::collections::HashMap;
use std::fmt;

use anyhow::Result;
use harness::Program;

use super::workload::{Method, Workload};
use crate::Lab;
use crate::peers::{self, REDIS};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum, serde::Serialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Contender {
    Netpoller,
    Go,
    Tokio,
    May,
    Epoll,
    Redis,
    /// netpoller at another commit, or without one of its fast paths.
    #[value(skip)]
    Baseline,
}

/// A contender that has been built.
#[derive(Clone)]
pub struct Entrant {
    pub contender: Contender,
    /// Takes `WORKLOAD PROCS TASKS COUNT`.
    pub program: Program,
    /// All the binaries of its package, if it is one of ours. A baseline may lack an example.
    pub built: HashMap<String, Program>,
}

impl Contender {
    pub fn build(self, lab: &Lab) -> Result<Entrant> {
        let (program, built) = match self {
            Self::Go => (peers::go(lab, "bench")?, HashMap::new()),
            Self::Redis => (REDIS.version().map(|_| Program::new(REDIS.command))?, HashMap::new()),
            _ => {
                let package = format!("bench-{self:?}").to_lowercase();
                let built = peers::rust(lab, &package)?;
                (built[&package].clone(), built)
            }
        };
        Ok(Entrant { contender: self, program, built })
    }
}

impl Entrant {
    /// Its `http` or `kv` server, with one P. netpoller's are its examples.
    pub fn server(&self, name: &str) -> Option<Program> {
        match self.contender {
            Contender::Netpoller | Contender::Baseline => {
                Some(self.built.get(name)?.with_args(["--addr", "127.0.0.1:0", "--procs", "1"]))
            }
            _ => Some(self.program.with_args([name, "1"])),
        }
    }

    pub fn takes_part_in(&self, workload: &Workload) -> bool {
        match (self.contender, workload.method) {
            (Contender::Baseline, Method::Http { .. }) => self.server("http").is_some(),
            (Contender::Baseline, Method::Kv { .. }) => self.server("kv").is_some(),
            (Contender::Baseline, _) => true,
            (contender, _) => workload.contenders.contains(&contender),
        }
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Netpoller => "netpoller",
            Self::Go => "Go",
            Self::Tokio => "tokio",
            Self::May => "may",
            Self::Epoll => "bare epoll",
            Self::Redis => "Redis",
            Self::Baseline => "baseline",
        })
    }
}
