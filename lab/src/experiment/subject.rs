//! What is experimented on, and how much of the machine an experiment may use.

use std::cell::OnceCell;
use std::thread;

use anyhow::{Result, ensure};
use chapter_tests::observe::{greeted, reset_on_drop};
use harness::{Build, Chapter, Client, Program, Server};

use super::outcome::Skip;
use super::{Outcome, Reading, second};
use crate::sources;

/// The first chapter that understands `--procs`.
pub const FIRST_WITH_PROCS: u32 = 10;

/// The same on every machine, so that "more stalled clients than Ps" holds on all of them.
pub const PROCS: usize = 2;

#[derive(Clone, Copy, serde::Serialize)]
pub struct Limits {
    /// Connections open at once.
    pub connections: usize,
    /// Tasks alive at once.
    pub gs: usize,
    /// Bytes of memory in one process.
    pub memory: u64,
}

/// Which in-process experiments a subject must be ready for.
#[derive(Clone, Copy, PartialEq)]
pub enum Probes {
    None,
    /// `switch` and `many`.
    OfTheScoreboard,
    /// The steps' own too, for which every step has to be built.
    All,
}

/// A server, known only by how to start it.
pub struct Subject {
    /// Takes `--addr` and prints the banner.
    pub(super) server: Program,
    /// Whether the server and the probes can run on more than one thread.
    pub(super) has_procs: bool,
    /// Runs the in-process experiments on the server's runtime, if it has one.
    pub(super) probes: Option<Program>,
    pub(super) limits: Limits,
    serves_two: OnceCell<bool>,
    why_unsupported: OnceCell<Option<String>>,
}

impl Limits {
    /// What is safe on a laptop or, if `full`, what the machine allows.
    pub fn new(full: bool) -> Result<Limits> {
        /// For pipes, pollers and the like, in this process and in the server.
        const SPARE_DESCRIPTORS: u64 = 24;
        /// All connections to one address need a port each. macOS has 16,384 to give, Linux 28,232.
        const PORTS: u64 = if cfg!(target_os = "linux") { 25_000 } else { 15_000 };
        /// A generous guess at the dearest connection: a thread, with its stack and kernel state.
        const BYTES_A_CONNECTION: u64 = 128 << 10;

        let free = harness::available_memory()? / 2;
        let (connections, gs, memory) =
            if full { (PORTS, 1_000_000, free) } else { (1000, 40_000, free.min(512_000_000)) };
        let descriptors =
            rlimit::increase_nofile_limit(u64::MAX)?.saturating_sub(SPARE_DESCRIPTORS);
        let connections = connections.min(descriptors).min(memory / BYTES_A_CONNECTION) as usize;
        ensure!(connections >= 8, "too few descriptors or too little memory; see `ulimit -Hn`");
        Ok(Limits { connections, gs, memory })
    }
}

impl Subject {
    /// Any server of the line protocol. With `has_procs` it is started with `--procs`.
    pub fn new(server: Program, has_procs: bool, limits: Limits) -> Subject {
        let server =
            if has_procs { server.with_args(["--procs", &PROCS.to_string()]) } else { server };
        let (serves_two, why_unsupported) = Default::default();
        Subject { server, has_procs, probes: None, limits, serves_two, why_unsupported }
    }

    /// Builds these chapters, and their probes if any are wanted, in one run of cargo.
    pub fn chapters(
        build: &Build,
        chapters: &[&Chapter],
        probes: Probes,
        limits: Limits,
    ) -> Result<Vec<Subject>> {
        if chapters.is_empty() {
            return Ok(Vec::new());
        }
        let is_probed = |it: &Chapter| probes != Probes::None && has_probes(build, it);
        let mut packages: Vec<_> = chapters.iter().map(|it| it.package.as_str()).collect();
        packages.extend(chapters.iter().any(|it| is_probed(it)).then_some("probes"));
        let needs_steps = probes == Probes::All || chapters.iter().any(|it| it.is_step());
        let flags: &[&str] = if needs_steps { &[] } else { &["--no-default-features"] };
        let programs = build.programs_with(&packages, flags)?;

        let subject = |(chapter, server): (&&Chapter, &Program)| {
            let probes = programs.get(chapters.len()).filter(|_| is_probed(chapter));
            Subject {
                probes: probes.map(|probes| probes.with_args([chapter.id.to_string()])),
                ..Subject::new(server.clone(), chapter.behaves_like >= FIRST_WITH_PROCS, limits)
            }
        };
        Ok(chapters.iter().zip(&programs).map(subject).collect())
    }

    /// Bows out if the server says that it cannot run on this system. It is asked once.
    pub(super) fn measure(&self, measure: impl Fn(&Subject) -> Result<Reading>) -> Outcome {
        match self.why_unsupported.get_or_init(|| self.server.why_unsupported()) {
            Some(reason) => Outcome::NotApplicable { reason: reason.clone() },
            None => measure(self).map_or_else(Outcome::from, Outcome::Measured),
        }
    }

    pub(super) fn probes(&self) -> Result<&Program, Skip> {
        self.probes.as_ref().ok_or(Skip::NotApplicable("it has no tasks".into()))
    }

    pub(super) fn serve(&self) -> Result<Server> {
        self.server.serve()
    }

    /// Whether a second client is served while the first is connected. It is measured once.
    pub(super) fn serves_two(&self) -> Result<bool> {
        if let Some(&known) = self.serves_two.get() {
            return Ok(known);
        }
        let measured = second::is_answered(&self.serve()?)?;
        Ok(*self.serves_two.get_or_init(|| measured))
    }

    /// Starts the server for an experiment that needs several clients at once.
    pub(super) fn serve_several(&self) -> Result<Server> {
        ensure!(self.serves_two()?, Skip::NotApplicable("it serves one client at a time".into()));
        self.serve()
    }
}

/// Whether the `probes` program links the chapter's runtime.
pub fn has_probes(build: &Build, chapter: &Chapter) -> bool {
    let manifest = sources::read(&build.root.join("lab/probes/Cargo.toml"));
    chapter.is_runtime() || manifest.is_ok_and(|linked| linked.contains(&chapter.package))
}

/// Connects `count` clients. Each gets one echo, which proves that the server has taken it on.
pub fn gather(server: &Server, count: usize) -> Result<Vec<Client>> {
    let connect = |_| {
        let client = greeted(server)?;
        // So that no port lingers in TIME_WAIT. A tour opens more connections in a minute than
        // macOS has ports.
        reset_on_drop(&client)?;
        Ok(client)
    };
    (0..count).map(connect).collect()
}

pub fn require_two_cores() -> Result<()> {
    let cores = thread::available_parallelism()?.get();
    ensure!(cores >= 2, Skip::NotApplicable("this machine has one core".into()));
    Ok(())
}
