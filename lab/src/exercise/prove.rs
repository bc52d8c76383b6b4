//! `cargo lab exercise prove`: evidence that the checks can tell right from wrong.
//!
//! Each version of an exercise is built and checked just as a reader's would be. They take turns
//! in one folder, so that each build after the first is incremental.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use catalogue::exercise::{Exercise, Id, Kind};
use catalogue::overlay::{Failing, Files, Overlay};
use clap::ValueEnum;
use console::style;
use toml::toml;

use super::checks::{Checks, Suite, share_out};
use super::manifest::merge;
use super::platform::Platform;
use super::{inherited, mutants, package};
use crate::{Lab, output, sources, tool};

/// The lints that a reader's crate allows. Only a starter has an excuse for them.
const UNUSED: [&str; 4] = ["-Ddead_code", "-Dunused_imports", "-Dunused_mut", "-Dunused_variables"];

#[derive(clap::Args)]
pub struct Args {
    /// Exercises, such as 6.2, or whole chapters [default: all]
    ids: Vec<String>,
    /// Where to prove them [default: everywhere that this system can]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    on: Vec<Platform>,
    /// Build only the solution. Of the other versions, show only that their edits fit
    #[arg(long)]
    quick: bool,
    /// In place of the written wrong answers, try those that cargo-mutants makes of the solution
    #[arg(long, conflicts_with = "quick")]
    mutants: bool,
    /// Try only the mutants that have one of these in their names
    #[arg(long, value_name = "WORDS", requires = "mutants")]
    only: Vec<String>,
    /// Run the checks this many times after each build, to find a flake
    #[arg(long, default_value = "1")]
    repeat: NonZero<u32>,
    /// How many exercises to work on at once. Most of the time of each is spent waiting
    #[arg(long, default_value = "4")]
    jobs: NonZero<usize>,
}

/// One exercise on one platform.
struct Proof<'a> {
    exercise: &'a Exercise,
    platform: Platform,
    root: &'a Path,
    /// Holds the crates and the target folders of all proofs on this platform.
    parent: PathBuf,
    quick: bool,
    args: &'a Args,
}

pub fn main(lab: &Lab, exercises: &[Exercise], args: Args) -> Result<ExitCode> {
    let platforms = match &args.on[..] {
        [] if cfg!(target_os = "linux") => Platform::value_variants(),
        [] => &[Platform::Native],
        chosen => chosen,
    };
    let scratch = lab.build.target_folder()?.join("prove");
    fs::create_dir_all(&scratch)?;
    let lock = File::create(scratch.join("lock"))?;
    lock.lock()?;

    let mut proofs = Vec::new();
    for exercise in select(lab, exercises, &args.ids)? {
        let overlay = exercise.overlay()?;
        for &platform in Platform::value_variants().iter().filter(|it| platforms.contains(it)) {
            let is_needed = overlay.edits().any(|edit| platform.is_needed_for(&edit.file));
            // The model has macOS's `accept` too, which any solution may meet.
            if is_needed || platform == Platform::Kqueue && !args.mutants {
                let (root, quick) =
                    (lab.catalogue.root(), args.quick || args.mutants || !is_needed);
                let parent = scratch.join(platform.name().replace('/', "-"));
                proofs.push(Proof { exercise, platform, root, parent, quick, args: &args });
            }
        }
    }
    ensure!(!proofs.is_empty(), "none of those exercises has code for that platform");

    let name = |proof: &Proof| format!("{:>5}  {:14}", proof.exercise.id, proof.platform.name());
    prove_all(&proofs, args.jobs.get(), name, |_, proof| proof.prove())
}

/// Reports each proof as it ends. `prove` is told which of so many threads it is on.
pub fn prove_all<T: Sync>(
    proofs: &[T],
    lanes: usize,
    name: impl Fn(&T) -> String + Sync,
    prove: impl Fn(usize, &T) -> Result<String> + Sync,
) -> Result<ExitCode> {
    let (start, held) = (Instant::now(), Mutex::new(0));
    share_out(proofs.iter(), lanes, |lane, proof| {
        let (start, outcome) = (Instant::now(), prove(lane, proof));
        *held.lock().unwrap() += usize::from(outcome.is_ok());
        let heading = format!("{} {:3} s", name(proof), start.elapsed().as_secs());
        let line = match outcome {
            Ok(summary) => format!("  {} {heading}  {summary}", style("ok").green()),
            Err(error) => format!("{} {heading}  {error:#}\n", style("FAIL").red()),
        };
        // The verdict is in the exit status as well, so a closed stdout loses nothing.
        let _ = writeln!(output::commentary(), "{line}");
    });
    let (held, total, seconds) = (held.into_inner()?, proofs.len(), start.elapsed().as_secs());
    writeln!(output::commentary(), "\n{held} of {total} proofs hold, in {seconds} s")?;
    Ok(if held == total { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn select<'a>(lab: &Lab, all: &'a [Exercise], typed: &[String]) -> Result<Vec<&'a Exercise>> {
    let mut ids = Vec::new();
    for typed in typed {
        let chapter = lab.catalogue.lookup(typed).ok().map(|chapter| chapter.id);
        let is_meant = |id: &Id| chapter.map_or(Id::parse(typed) == Some(*id), |n| n == id.chapter);
        let meant: Vec<_> = all.iter().map(|exercise| exercise.id).filter(is_meant).collect();
        ensure!(!meant.is_empty(), "{typed:?} is neither an exercise nor a chapter that has any");
        ids.extend(meant);
    }
    Ok(all.iter().filter(|exercise| typed.is_empty() || ids.contains(&exercise.id)).collect())
}

impl Proof<'_> {
    fn prove(&self) -> Result<String> {
        let (exercise, overlay) = (self.exercise, self.exercise.overlay()?);
        let details = &exercise.details;
        ensure!(details.hints.len() >= 2, "it needs two hints or more");
        ensure!(exercise.id.number > 1 || details.kind == Kind::Build, "N.1 is the one to build");
        ensure!(!exercise.task()?.trim().is_empty(), "task.md is empty");
        let applies = |it: &&Failing| it.edits.iter().any(|it| self.platform.compiles(&it.file));
        let wrong: Vec<_> = overlay.wrong.iter().filter(applies).collect();
        ensure!(!wrong.is_empty(), "it has no wrong answer for this platform");

        let mut files = package::settings(self.root, self.platform)?;
        let mut manifest = package::manifest(self.root, &self.parent, exercise)?;
        let checks = exercise.checks()?;
        let starts_a_program = checks.contains("binary!") || checks.contains("CARGO_BIN_EXE_");
        if self.args.mutants && manifest.contains_key("lib") && !starts_a_program {
            // Cargo would link a server for each mutant, and no check would start it.
            manifest.remove("bin");
            merge(&mut manifest, toml! { package = { autobins = false } });
        }
        files.insert("Cargo.toml".into(), manifest.to_string());
        package::write_files(&self.folder(), &files)?;

        let mut base = package::base(self.root, exercise)?;
        base.extend(inherited::files(self.root, exercise)?);
        let solution = overlay.solution(&base)?;
        let count = self.solution_passes(&solution, &overlay).context("the solution")?;
        let starter = overlay.starter(&base).context("the starter")?;
        if self.args.mutants {
            return self.mutants_fail(&overlay, &base, &solution);
        }
        if !self.quick {
            self.starter_fails(&starter, &overlay.starter).context("the starter")?;
        }
        for wrong in &wrong {
            let which = || format!("the wrong answer {:?}", wrong.name);
            let files = overlay.wrong_answer(&base, wrong).with_context(which)?;
            if !self.quick {
                self.wrong_answer_fails(&files, wrong).with_context(which)?;
            }
        }
        let shown = if self.quick { "that fit" } else { "caught" };
        Ok(format!(
            "checks passed: {count}; starter and wrong answers {shown}: 1 + {}",
            wrong.len()
        ))
    }

    /// Returns how many checks it has passed.
    fn solution_passes(&self, files: &Files, overlay: &Overlay) -> Result<usize> {
        let checks = self.build(files)?;
        if !self.quick {
            self.lint(&UNUSED)?;
        }
        for name in &checks.names {
            ensure!(!checks.lesson(name).is_empty(), "{name} has no doc comment to explain it");
        }
        let mut count = self.passes(&checks)?;
        for suite in inherited_by(files).filter(|suite| self.is_worth_running(*suite, overlay)) {
            count += self.passes(&self.build_suite(suite)?)?;
        }
        Ok(count)
    }

    /// The workspace's tests show that the chapter itself passes, on every platform.
    fn is_worth_running(&self, suite: Suite, overlay: &Overlay) -> bool {
        let is_the_chapter = overlay.solution.is_empty();
        match self.platform {
            _ if self.args.mutants => false,
            Platform::Native if self.quick => suite == Suite::Server && !is_the_chapter,
            Platform::Native => true,
            Platform::Kqueue => !self.args.quick && !is_the_chapter,
            Platform::Qemu => false,
        }
    }

    /// The check that it names may be one of its chapter's.
    fn wrong_answer_fails(&self, files: &Files, wrong: &Failing) -> Result<()> {
        let mut checks = self.build(files)?;
        for suite in inherited_by(files) {
            if !checks.names.contains(&wrong.fails) {
                checks = self.build_suite(suite)?;
            }
        }
        self.fails(&checks, wrong)
    }

    /// The failure that is intended must be the first that the reader meets.
    fn starter_fails(&self, files: &Files, starter: &Failing) -> Result<()> {
        let mut checks = self.build(files)?;
        self.lint(&[])?;
        self.fails(&checks, starter)?;
        checks.names = checks.names.into_iter().take_while(|it| *it != starter.fails).collect();
        self.passes(&checks).map(drop)
    }

    fn mutants_fail(&self, overlay: &Overlay, base: &Files, solution: &Files) -> Result<String> {
        let (mut caught, mut harmless, mut missed) = (0, 0, String::new());
        let mut all = mutants::list(&self.folder(), &overlay.answer(base)?)?;
        for change in overlay.harmless.keys() {
            let exists = all.iter().any(|mutant| mutant.change() == change);
            ensure!(exists, "{change:?} is listed as harmless, but there is no such mutant");
        }
        if !self.args.only.is_empty() {
            all.retain(|it| self.args.only.iter().any(|words| it.change().contains(words)));
        }
        for mutant in all.iter().filter(|mutant| self.platform.is_needed_for(&mutant.file)) {
            if overlay.harmless.contains_key(mutant.change()) {
                harmless += 1;
            } else if let Ok(checks) = self.compile(&mutant.applied_to(solution))? {
                match checks.first_failure(self.exercise.details.cpu_seconds)? {
                    Some(_) => caught += 1,
                    None => missed += &format!("\n    {}", mutant.name),
                }
            }
        }
        ensure!(missed.is_empty(), "{caught} mutants were caught, but these pass:{missed}");
        Ok(format!("mutants caught: {caught}; listed as harmless: {harmless}"))
    }

    /// Returns how many there are.
    fn passes(&self, checks: &Checks) -> Result<usize> {
        for run in 1..=self.args.repeat.get() {
            if let Some((place, how)) = checks.first_failure(self.exercise.details.cpu_seconds)? {
                bail!("{} failed, in run {run}:\n{how}", checks.names[place]);
            }
        }
        Ok(checks.names.len())
    }

    fn fails(&self, checks: &Checks, Failing { fails, says, .. }: &Failing) -> Result<()> {
        ensure!(checks.names.contains(fails), "there is no check called {fails}");
        ensure!(!says.trim().is_empty(), "`says` is empty, so any failure would do");
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for run in 1..=self.args.repeat.get() {
            let failure = checks.run(fails, self.exercise.details.cpu_seconds)?;
            let failure = failure.with_context(|| format!("{fails} passed, in run {run}"))?;
            ensure!(
                unwrapped(&failure).contains(&unwrapped(says)),
                "{fails} failed without saying {says:?}, in run {run}:\n{failure}"
            );
        }
        Ok(())
    }

    fn folder(&self) -> PathBuf {
        self.parent.join(self.exercise.id.to_string())
    }

    fn build(&self, files: &Files) -> Result<Checks> {
        let checks =
            self.compile(files)?.map_err(|errors| anyhow!("it does not compile:\n{errors}"))?;
        if self.platform == Platform::Native {
            let mut fmt = self.platform.cargo("fmt", &self.folder());
            tool::stdout_of(fmt.arg("--check")).context("`cargo fmt` objects")?;
        }
        Ok(checks)
    }

    /// For the version that was built last.
    fn build_suite(&self, suite: Suite) -> Result<Checks> {
        let checks = Checks::build(self.cargo("test"), &self.folder(), self.platform, suite)?;
        checks.map_err(|errors| anyhow!("{} does not compile:\n{errors}", suite.file().display()))
    }

    /// `Err` inside has what the compiler said.
    fn compile(&self, files: &Files) -> Result<Result<Checks, String>> {
        let folder = self.folder();
        for path in sources::list(&folder)? {
            if path.extension() == Some("rs".as_ref()) && !files.contains_key(&path) {
                fs::remove_file(folder.join(path))?; // Left by the version before.
            }
        }
        package::write_files(&folder, files)?;
        Checks::build(self.cargo("test"), &folder, self.platform, Suite::Own)
    }

    fn lint(&self, more: &[&str]) -> Result<()> {
        let mut clippy = self.cargo("clippy");
        // Cargo locks a target folder, so with one of its own clippy need not wait for the builds.
        clippy.env("CARGO_TARGET_DIR", self.parent.join(".clippy"));
        lint(clippy.args(["--bins", "--test=checks"]), more)
    }

    fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.platform.cargo(subcommand, &self.folder());
        cargo.env("CARGO_TARGET_DIR", self.parent.join(".target"));
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").arg("--quiet");
        cargo
    }
}

fn inherited_by(files: &Files) -> impl Iterator<Item = Suite> {
    [Suite::Server, Suite::Runtime].into_iter().filter(|suite| files.contains_key(&suite.file()))
}

/// Runs `clippy`. Warnings count only where CI says so, since a newer compiler has new ones.
pub fn lint(clippy: &mut Command, more: &[&str]) -> Result<()> {
    let level = env::var("LINT_LEVEL").unwrap_or("-W".into());
    clippy.args(["--", &format!("{level}warnings")]).args(more);
    tool::stdout_of(clippy).map(drop).context("`cargo clippy` objects")
}
