//! `cargo lab exercise check`

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use catalogue::exercise::Id;
use console::{Term, style};

use super::checks::{Checks, Suite};
use super::package::{self, CHECKS};
use super::platform::Platform;
use super::{Workbook, inherited, list};
use crate::report::{Mark, Options, Report, Verdict};
use crate::{sources, watch};

struct Judge<'a> {
    workbook: &'a Workbook,
    id: Id,
    out: Box<dyn Write>,
    /// Whether cargo may speak for itself. It fails if it cannot write its progress.
    has_terminal: bool,
}

pub fn main(workbook: &Workbook, id: Id, options: &Options) -> Result<Report> {
    let has_terminal = Term::stderr().is_term() && !options.json;
    let (work, mut judge) =
        (&workbook.work, Judge { workbook, id, out: options.commentary(), has_terminal });
    if let Some(folder) = &options.dir {
        return judge.by_the_books_checks(folder, workbook.platform);
    }
    ensure!(work.is_started(id), "you have not started {id}: `cargo lab exercise start {id}`");
    work.progress().update(|progress| progress.latest = Some(id.to_string()))?;
    work.make_ready(&id.to_string())?;
    let report = watch::until_passed(options, &work.folder_of(id), || {
        let report = judge.own_folder()?;
        let is_solved = report.verdict == Verdict::Passed;
        work.progress().update(|progress| progress.entry(id).solved = is_solved)?;
        Ok(report)
    })?;
    if report.verdict == Verdict::Passed {
        let out = &mut judge.out;
        writeln!(out, "\n{}", style(format!("Exercise {id} is solved.")).green().bold())?;
        writeln!(out, "Compare answers: `cargo lab exercise solution {id}`")?;
        writeln!(out, "{}", list::advice(workbook, &work.progress().read()?))?;
    }
    Ok(report)
}

impl Judge<'_> {
    fn own_folder(&mut self) -> Result<Report> {
        let (id, work) = (self.id, &self.workbook.work);
        let (origin, folder) = (work.origin(id)?, work.folder_of(id));
        writeln!(self.out, "{}", style(format!("Checking work/{id}")).bold())?;

        let checks = package::digest_of_checks(|path| sources::read(&folder.join(path)).ok());
        if origin.checks.as_ref().is_some_and(|it| *it != checks) {
            writeln!(
                self.out,
                "A file of checks in work/{id}/tests has been edited, so your code is judged by the \
                 book's copy.\n`cargo test` in that folder runs yours."
            )?;
            return self.by_the_books_checks(&folder, origin.platform());
        }

        if let Ok(exercise) = self.workbook.get(id)
            && let Ok(starter) = work.starter(exercise)
        {
            if package::digest(&starter) != origin.revision {
                writeln!(
                    self.out,
                    "The book has revised this exercise since you started. Yours is checked as it was;\n\
                     `cargo lab exercise reset {id}` fetches the new one, and keeps yours as a backup."
                )?;
            } else if inherited::files(&work.root, exercise)?
                .keys()
                .any(|it| !folder.join(it).exists())
            {
                // The same exercise, from a release that gave it only its own checks.
                return self.by_the_books_checks(&folder, origin.platform());
            }
        }
        let (bench, _lock) = work.bench()?;
        package::copy_files(&folder, &bench)?;
        package::copy_files(&folder.join(".cargo"), &bench.join(".cargo"))?;
        let mut settings = package::settings(&work.root, origin.platform())?;
        settings.retain(|path, _| !bench.join(path).exists());
        package::write_files(&bench, &settings)?;
        self.run(&bench, origin.platform(), origin.cpu_seconds)
    }

    /// Only the sources come from `folder`.
    fn by_the_books_checks(&mut self, folder: &Path, platform: Platform) -> Result<Report> {
        let (exercise, work) = (self.workbook.get(self.id)?, &self.workbook.work);
        ensure!(folder.join("src").is_dir(), "{} has no src folder", folder.display());
        let mut files = package::read_sources(folder).context("cannot read the sources")?;
        let (bench, _lock) = work.bench()?;
        let manifest = package::manifest(&work.root, &work.folder, exercise)?;
        files.insert("Cargo.toml".into(), manifest.to_string());
        files.insert(CHECKS.into(), exercise.checks()?);
        files.extend(inherited::files(&work.root, exercise)?);
        files.extend(package::settings(&work.root, platform)?);
        package::write_files(&bench, &files)?;
        self.run(&bench, platform, exercise.details.cpu_seconds)
    }

    /// Stops at the first failure: the later checks build on the earlier ones.
    fn run(&mut self, folder: &Path, platform: Platform, cpu: Option<u32>) -> Result<Report> {
        let (id, mut report) = (self.id, Report::default());
        let has = |suite: &Suite| *suite == Suite::Own || folder.join(suite.file()).exists();
        for suite in Suite::ALL.into_iter().filter(has) {
            let mut cargo = platform.cargo("test", folder);
            if self.has_terminal && suite == Suite::Own {
                cargo.stderr(Stdio::inherit());
            }
            let checks = match Checks::build(cargo, folder, platform, suite)? {
                Ok(checks) => checks,
                Err(errors) => {
                    let news = match suite {
                        Suite::Own => "It does not compile yet.",
                        _ => "The chapter's tests call something that you have changed or removed.",
                    };
                    writeln!(self.out, "{errors}\n{news} The paths above start at work/{id}.")?;
                    return Ok(report.ends(Verdict::DoesNotBuild, errors));
                }
            };
            let failure = match suite {
                Suite::Own => self.one_by_one(&checks, cpu)?,
                Suite::Server => self.side_by_side(&checks, "checks of the chapter's server")?,
                Suite::Runtime => self.side_by_side(&checks, "of the runtime's tests")?,
            };
            let passed = failure.as_ref().map_or(checks.names.len(), |(place, _)| *place);
            checks.names[..passed].iter().for_each(|name| report.add(name, Mark::Passed, ""));
            if let Some((place, failure)) = failure {
                report.add(&checks.names[place], Mark::Failed, &failure);
                self.explain(&checks, suite, place, &failure)?;
                return Ok(report.ends(Verdict::Wrong, ""));
            }
        }
        Ok(report.ends(Verdict::Passed, ""))
    }

    fn one_by_one(&mut self, checks: &Checks, cpu: Option<u32>) -> Result<Option<(usize, String)>> {
        for (place, name) in checks.names.iter().enumerate() {
            if let Some(failure) = checks.run(name, cpu)? {
                return Ok(Some((place, failure)));
            }
            writeln!(self.out, "  {}  {}", style("ok").green(), sentence(name))?;
        }
        Ok(None)
    }

    fn side_by_side(&mut self, checks: &Checks, what: &str) -> Result<Option<(usize, String)>> {
        let failure = checks.first_failure(None)?;
        if failure.is_none() {
            writeln!(self.out, "  {}  {} {what}", style("ok").green(), checks.names.len())?;
        }
        Ok(failure)
    }

    fn explain(
        &mut self,
        checks: &Checks,
        suite: Suite,
        place: usize,
        failure: &str,
    ) -> Result<()> {
        let (id, out, name) = (self.id, &mut self.out, &checks.names[place]);
        writeln!(out, "{}  {}\n", style("FAIL").red().bold(), sentence(name))?;
        writeln!(out, "{}\n", textwrap::indent(failure, "      "))?;
        let lesson = checks.lesson(name);
        if !lesson.is_empty() {
            writeln!(out, "{}\n", textwrap::fill(&lesson, 94))?;
        }
        match suite {
            Suite::Own => writeln!(out, "{place} of {} passed.", checks.names.len())?,
            _ => writeln!(
                out,
                "Your code passes the exercise's own checks. But the chapter passes this one too, \
                 so an answer must.\nTo run it alone, in work/{id}: `cargo test --test {} {name}`",
                suite.name()
            )?,
        }
        writeln!(out, "The check is at work/{id}/{}.", checks.location(name))?;
        Ok(writeln!(out, "Stuck? `cargo lab exercise hint {id}`")?)
    }
}

fn sentence(name: &str) -> String {
    name.replace("::", ": ").replace('_', " ")
}
