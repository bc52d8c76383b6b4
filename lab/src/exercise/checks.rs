//! Building a crate's checks, and running each in a process of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{iter, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::platform::Platform;
use crate::check::step::BUDGET;
use crate::sources;
use crate::supervisor::{self, Budget};

/// Most of the time of a chapter's check is spent waiting. The book's own suites run as many.
const AT_ONCE: usize = 8;

/// One of a crate's files of checks.
#[derive(Clone, Copy, PartialEq)]
pub enum Suite {
    /// The exercise's own.
    Own,
    /// The chapter's black-box checks.
    Server,
    /// The step's share of the runtime's tests.
    Runtime,
}

impl Suite {
    /// In the order in which an answer meets them.
    pub const ALL: [Suite; 3] = [Suite::Own, Suite::Server, Suite::Runtime];

    pub fn name(self) -> &'static str {
        match self {
            Suite::Own => "checks",
            Suite::Server => "server",
            Suite::Runtime => "runtime",
        }
    }

    pub fn file(self) -> PathBuf {
        format!("tests/{}.rs", self.name()).into()
    }
}

/// The test binary of one suite.
pub struct Checks {
    suite: Suite,
    /// In the order of the file, which goes from the plain to the subtle.
    pub names: Vec<String>,
    binary: PathBuf,
    source: String,
    folder: PathBuf,
    platform: Platform,
}

impl Checks {
    /// Runs `cargo`, a `cargo test` for the crate in `folder`, to build them. `Err` inside means
    /// that the crate does not compile, and has what cargo said, unless that went to our stderr.
    pub fn build(
        mut cargo: Command,
        folder: &Path,
        platform: Platform,
        suite: Suite,
    ) -> Result<Result<Checks, String>> {
        cargo.args(["--test", suite.name(), "--no-run"]);
        let binary = match compile(cargo, Some(suite.name()))? {
            Ok(binary) => binary,
            Err(errors) => return Ok(Err(errors)),
        };

        let mut list = platform.start(&binary);
        list.args(["--list", "--format=terse"]);
        let list = list.output().with_context(|| format!("cannot start {list:?}"))?;
        let list = String::from_utf8_lossy(&list.stdout);
        let names = list.lines().filter_map(|line| line.strip_suffix(": test"));
        let source = sources::read(&folder.join(suite.file()))?;
        // Unit tests that came in with a `#[path]` module are no checks of the exercise's.
        let mut names: Vec<_> =
            names.filter(|name| place(&source, name).is_some()).map(str::to_owned).collect();
        names.sort_by_key(|name| place(&source, name));
        ensure!(!names.is_empty(), "{} has no checks", folder.join(suite.file()).display());
        Ok(Ok(Checks { suite, names, binary, source, folder: folder.to_owned(), platform }))
    }

    /// Runs one check. If it fails, returns what the reader should be told of how.
    pub fn run(&self, name: &str, cpu_seconds: Option<u32>) -> Result<Option<String>> {
        let mut test = self.platform.start(&self.binary);
        test.args([name, "--exact", "--include-ignored", "--nocapture", "--format=terse"]);
        test.arg("--color=never").env("RUST_BACKTRACE", "0").current_dir(&self.folder);
        let budget = match self.suite {
            Suite::Own => {
                Budget { cpu_seconds: cpu_seconds.unwrap_or(10), quiet_seconds: 3, ..BUDGET }
            }
            Suite::Server | Suite::Runtime => BUDGET,
        };
        let ending = supervisor::run(test, budget)?;

        // The status is not enough: code that calls `exit(0)` has passed nothing.
        let has_verdict = ending.output.contains("\ntest result: ");
        if ending.is_success() && ending.output.contains("\ntest result: ok. 1 passed") {
            return Ok(None);
        }
        let early = "The process exited in the middle of the check.";
        let diagnosis = ending.diagnosis().or_else(|| (!has_verdict).then(|| early.to_owned()));
        let diagnosis = diagnosis.map(|text| textwrap::fill(&text, 88));
        let parts: Vec<_> = diagnosis.into_iter().chain([own_words(&ending.output)]).collect();
        Ok(Some(parts.join("\n\n").trim().to_owned()))
    }

    /// Runs them until one fails, side by side unless they are the exercise's own. Returns the place
    /// in `names` of the first that did, and how it failed.
    pub fn first_failure(&self, cpu_seconds: Option<u32>) -> Result<Option<(usize, String)>> {
        let failures = Mutex::new(BTreeMap::new());
        let lanes = if self.suite == Suite::Own { 1 } else { AT_ONCE };
        share_out(self.names.iter().enumerate(), lanes, |_, (place, name)| {
            let is_too_late = failures.lock().unwrap().keys().any(|failed| *failed < place);
            if !is_too_late && let Some(failure) = self.run(name, cpu_seconds).transpose() {
                failures.lock().unwrap().insert(place, failure);
            }
        });
        let first = failures.into_inner()?.pop_first();
        first.map(|(place, failure)| Ok((place, failure?))).transpose()
    }

    /// Such as `tests/checks.rs:12`.
    pub fn location(&self, name: &str) -> String {
        let above = &self.source[..place(&self.source, name).unwrap_or(0)];
        format!("{}:{}", self.suite.file().display(), above.split('\n').count())
    }

    /// A check's doc comment, which says in the lesson's terms what it is about.
    pub fn lesson(&self, name: &str) -> String {
        let above = self.source[..place(&self.source, name).unwrap_or(0)].lines().rev();
        let above = above.map(str::trim).skip_while(|line| !line.starts_with("#["));
        let above = above.skip_while(|line| line.starts_with("#["));
        let mut lines: Vec<_> = above.map_while(|line| line.strip_prefix("///")).collect();
        lines.reverse();
        lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ")
    }
}

/// Runs `cargo`, and returns the executable of that name, or else the last. `Err` inside has what the
/// compiler said. A cargo that never got as far as compiling is no fault of the code's.
pub fn compile(mut cargo: Command, name: Option<&str>) -> Result<Result<PathBuf, String>> {
    cargo.arg("--message-format=json-render-diagnostics").stdin(Stdio::null());
    let built = cargo.output().context("cannot start cargo")?;
    let (messages, errors) =
        (String::from_utf8_lossy(&built.stdout), String::from_utf8_lossy(&built.stderr));
    if !built.status.success() {
        ensure!(messages.contains("build-finished"), "cargo could not begin:\n{errors}");
        return Ok(Err(errors.into_owned()));
    }
    let binary = messages.lines().rev().find_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let path = message["executable"].as_str()?;
        name.is_none_or(|name| message["target"]["name"] == name).then(|| PathBuf::from(path))
    });
    Ok(binary.ok_or_else(|| "cargo built no program".into()))
}

/// Shares `jobs` out among so many threads, in order. `work` is told which thread it is on.
pub fn share_out<T>(
    jobs: impl Iterator<Item = T> + Send,
    lanes: usize,
    work: impl Fn(usize, T) + Sync,
) {
    let queue = Mutex::new(jobs);
    let next = || queue.lock().unwrap().next();
    let take_jobs = |lane| iter::from_fn(next).for_each(|job| work(lane, job));
    thread::scope(|scope| {
        for lane in 0..lanes {
            scope.spawn(move || take_jobs(lane));
        }
    });
}

fn place(source: &str, name: &str) -> Option<usize> {
    let (module, function) = name.rsplit_once("::").unwrap_or(("", name));
    // Two modules may each have a test of that name.
    let start = source.find(&format!("mod {module} {{")).unwrap_or(0);
    Some(start + source[start..].find(&format!("fn {function}("))?)
}

/// What the check printed, without what the test harness wraps around it.
fn own_words(output: &str) -> String {
    let is_harness = |line: &&str| {
        *line == "running 1 test"
            || line.starts_with("note: run with `RUST_BACKTRACE")
            || line.ends_with(" --- FAILED")
    };
    let lines = output.lines().take_while(|line| *line != "failures:");
    let lines = lines.filter(|line| !is_harness(line));
    let lines: Vec<_> = lines.map(|line| line.strip_prefix("Error: ").unwrap_or(line)).collect();
    lines.join("\n").trim().to_owned()
}
