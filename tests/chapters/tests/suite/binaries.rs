//! Cargo gives a test no other package's binaries, so the suite asks cargo for them itself, once
//! in each run. None can be stale or missing.

use std::collections::HashMap;
use std::env;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{LazyLock, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use harness::{Build, Chapter, Program};

use crate::{CATALOGUE, examples};

/// The chapters that this run tests. No other is built.
pub static NEEDED: OnceLock<Vec<&Chapter>> = OnceLock::new();

/// Set by nextest, to the same value for all the tests of one run.
pub const NEXTEST: &str = "NEXTEST_RUN_ID";

/// For each binary and example, the words that start it: its path, after the runner's if any.
type Commands = HashMap<String, Vec<String>>;

pub fn get(name: &str) -> Result<Program> {
    static COMMANDS: LazyLock<Result<Commands>> =
        LazyLock::new(|| env::var(NEXTEST).map_or_else(|_| build(), build_once_in_run));
    let commands = COMMANDS.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    let words = commands.get(name).with_context(|| format!("cargo built no {name}"))?;
    Ok(Program::new(&words[0]).with_args(&words[1..]))
}

/// Why a chapter's server says that it cannot run on this system, if it does. Each is asked once.
pub fn why_unsupported(chapter: &Chapter) -> Option<String> {
    static ANSWERS: LazyLock<Mutex<HashMap<String, Option<String>>>> =
        LazyLock::new(Mutex::default);
    let ask = || get(&chapter.package).ok()?.why_unsupported();
    ANSWERS.lock().unwrap().entry(chapter.package.clone()).or_insert_with(ask).clone()
}

/// The chapters are built as the suite was, unless `CHAPTERS_TARGET` names another target. Then only
/// they need an emulator, and the suite can run at full speed.
pub fn settings() -> Build {
    let build = Build::like_this_program(CATALOGUE.root());
    Build { target: env::var("CHAPTERS_TARGET").ok().or(build.target), ..build }
}

fn build() -> Result<Commands> {
    let build = settings();
    let mut cargo = build.cargo_in_workspace()?;
    for chapter in NEEDED.wait() {
        cargo.args(["--bin", &chapter.package]);
        cargo.args(examples::of(chapter)?.iter().map(|name| format!("--example={name}")));
    }
    let words = |program: Program| {
        let command = program.command();
        let words = [command.get_program()].into_iter().chain(command.get_args());
        words.map(|word| word.to_string_lossy().into_owned()).collect()
    };
    Ok(build.executables(cargo)?.into_iter().map(|(name, it)| (name, words(it))).collect())
}

/// nextest gives every test a process. The first to get here builds, and leaves a note that
/// is good for this run only.
fn build_once_in_run(run: String) -> Result<Commands> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("chapter-binaries.lock"))?;
    lock.lock()?;
    let note = folder.join("chapter-binaries.json");
    let noted = fs::read(&note).ok().and_then(|json| serde_json::from_slice(&json).ok());
    if let Some((_, commands)) = noted.filter(|(id, _): &(String, Commands)| *id == run) {
        return Ok(commands);
    }
    let commands = build()?;
    fs::write(note, serde_json::to_vec(&(run, &commands))?)?;
    Ok(commands)
}
