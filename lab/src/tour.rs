//! `cargo lab tour`: every experiment on every chapter and, if asked, on each step its own.

pub mod others;
mod progress;
mod scoreboard;
mod steps;

use std::collections::BTreeMap;
use std::io::Write;
use std::process::ExitCode;
use std::{env, thread};

use anyhow::Result;
use harness::{Build, Chapter};
use serde::Serialize;

use self::progress::Progress;
use crate::experiment::{self, Experiment, Limits, Outcome, Probes, Subject, has_probes};
use crate::{Lab, output};

#[derive(clap::Args)]
pub struct Args {
    /// The chapters, by number or name [default: all that have no letter]
    chapters: Vec<String>,
    /// Add the steps, each on its own experiment
    #[arg(long)]
    steps: bool,
    /// Print the results as JSON, the steps' too
    #[arg(long)]
    json: bool,
    /// Go past 1,000 connections and 512 MB, as far as the machine allows
    #[arg(long)]
    full: bool,
    /// Add rows for Go, tokio, Node.js, Java NIO and Python asyncio, where they are installed
    #[arg(long)]
    others: bool,
}

#[derive(Serialize)]
struct Tour {
    os: &'static str,
    arch: &'static str,
    cores: usize,
    kqueue_model: bool,
    limits: Limits,
    seconds: f64,
    chapters: Vec<Row>,
    steps: Vec<steps::Step>,
    others: Vec<Row>,
    /// The other models that are not installed, and how to get them.
    skipped: Vec<String>,
}

#[derive(Default, Serialize)]
struct Row {
    /// The chapter's, or `None` for another model.
    id: Option<String>,
    /// The same, for a chapter without a letter.
    number: Option<u32>,
    name: String,
    results: BTreeMap<&'static str, Outcome>,
}

impl Tour {
    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.chapters.iter().chain(&self.others)
    }
}

impl Row {
    fn of(chapter: &Chapter) -> Row {
        let id = Some(chapter.id.to_string());
        let number = (!chapter.is_step()).then_some(chapter.id.number);
        Row { id, number, name: chapter.name.clone(), ..Row::default() }
    }

    fn label(&self) -> String {
        format!("{:>2} {}", self.id.as_deref().unwrap_or_default(), self.name)
    }
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let named = args.chapters.iter().map(|name| lab.catalogue.lookup(name));
    let named = named.collect::<Result<Vec<_>>>()?;
    let all = lab.catalogue.chapters().iter();
    let has_row = |it: &&Chapter| if named.is_empty() { !it.is_step() } else { named.contains(it) };
    let chapters = Vec::from_iter(all.clone().filter(has_row));
    let steps = Vec::from_iter(all.filter(|it| it.is_step() && wants_step(&args, &named, it)));
    let limits = Limits::new(args.full)?;
    let mut skipped = Vec::new();
    let others = if args.others { others::build(lab, limits, &mut skipped)? } else { Vec::new() };

    let progress = Progress::new(!args.json);
    progress.print(&scoreboard::headings())?;
    let probes = if steps.is_empty() { Probes::OfTheScoreboard } else { Probes::All };
    let rows = measure_chapters(lab, &chapters, probes, limits, &progress)?;
    let mut other_rows = Vec::new();
    for (name, subject) in others {
        let row = Row { name: name.into(), ..Row::default() };
        other_rows.push(measure(row, &subject, others::run, &progress)?);
    }
    let steps = steps::measure(lab, &steps, limits, &progress)?;
    let tour = Tour {
        os: env::consts::OS,
        arch: env::consts::ARCH,
        cores: thread::available_parallelism()?.get(),
        kqueue_model: lab.build.kqueue_model,
        limits,
        seconds: progress.finish().as_secs_f64(),
        others: other_rows,
        chapters: rows,
        steps,
        skipped,
    };
    let text = match args.json {
        true => serde_json::to_string_pretty(&tour)?,
        false => scoreboard::key(&tour),
    };
    writeln!(output::stdout(), "{text}")?;
    let of_steps = tour.steps.iter().flat_map(|step| [&step.before, &step.after]);
    let failed =
        tour.rows().flat_map(|row| row.results.values()).chain(of_steps).any(Outcome::has_failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// `--steps` takes in the steps of the chapters that are named, or all of them if none is.
fn wants_step(args: &Args, named: &[&Chapter], step: &Chapter) -> bool {
    if named.is_empty() {
        return args.steps || args.json;
    }
    let its_chapter_is_named = named.iter().any(|it| it.id == step.id.number.into());
    named.contains(&step) || args.steps && its_chapter_is_named
}

/// The chapters that have no runtime are quick to build, so their rows do not wait for the rest.
/// Their experiments leave the cores idle for most of the time, and the rest are built in that.
fn measure_chapters(
    lab: &Lab,
    chapters: &[&Chapter],
    probes: Probes,
    limits: Limits,
    progress: &Progress,
) -> Result<Vec<Row>> {
    let without_runtime = chapters.iter().take_while(|it| !has_probes(&lab.build, it)).count();
    let (early, late) = chapters.split_at(without_runtime);
    let quietly = Build { quiet: true, ..lab.build.clone() };
    let background = Build { in_background: !early.is_empty(), ..quietly.clone() };
    let measure_all = |chapters: &[&Chapter], subjects: Vec<Subject>| -> Result<Vec<Row>> {
        let rows = chapters.iter().map(|it| Row::of(it)).zip(subjects);
        rows.map(|(row, subject)| measure(row, &subject, Experiment::run, progress)).collect()
    };

    let subjects =
        progress.building(early, || Subject::chapters(&quietly, early, probes, limits))?;
    thread::scope(|scope| {
        let builder = scope.spawn(|| Subject::chapters(&background, late, probes, limits));
        let mut rows = measure_all(early, subjects)?;
        let subjects = progress.building(late, || builder.join().expect("it does not panic"))?;
        rows.extend(measure_all(late, subjects)?);
        Ok(rows)
    })
}

/// Runs one experiment at a time, since two at once would measure each other.
fn measure(
    mut row: Row,
    subject: &Subject,
    run: fn(&Experiment, &Subject) -> Outcome,
    progress: &Progress,
) -> Result<Row> {
    for experiment in &experiment::ALL {
        progress.show(format!("measuring {}: {}", row.label().trim(), experiment.name));
        row.results.insert(experiment.name, run(experiment, subject));
    }
    progress.print(&scoreboard::row(&row))?;
    Ok(row)
}
