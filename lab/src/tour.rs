//! `cargo lab tour`: every experiment on every chapter.

mod scoreboard;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, thread};

use anyhow::Result;
use harness::Chapter;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::Lab;
use crate::experiment::{self, Limits, Outcome, Subject};

#[derive(clap::Args)]
pub struct Args {
    /// The chapters, by number or name [default: all]
    chapters: Vec<String>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Go past 1,000 connections and 512 MB, as far as the machine allows
    #[arg(long)]
    full: bool,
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
}

#[derive(Serialize)]
struct Row {
    number: u32,
    name: String,
    results: BTreeMap<&'static str, Outcome>,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let named = args.chapters.iter().map(|name| lab.catalogue.lookup(name));
    let named = named.collect::<Result<Vec<_>>>()?;
    let is_wanted = |chapter: &&Chapter| named.is_empty() || named.contains(chapter);
    let chapters: Vec<_> = lab.catalogue.chapters().iter().filter(is_wanted).collect();
    let limits = Limits::new(args.full)?;
    let subjects = Subject::chapters(lab, &chapters, true, limits)?;

    let start = Instant::now();
    let rows = measure(&chapters, &subjects)?;
    let tour = Tour {
        os: env::consts::OS,
        arch: env::consts::ARCH,
        cores: thread::available_parallelism()?.get(),
        kqueue_model: lab.build.kqueue_model,
        limits,
        seconds: start.elapsed().as_secs_f64(),
        chapters: rows,
    };
    let text = match args.json {
        true => serde_json::to_string_pretty(&tour)?,
        false => scoreboard::render(&tour),
    };
    writeln!(io::stdout(), "{text}")?;
    let failed = tour.chapters.iter().flat_map(|row| row.results.values()).any(Outcome::has_failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Runs one experiment at a time, since two at once would measure each other.
fn measure(chapters: &[&Chapter], subjects: &[Subject]) -> Result<Vec<Row>> {
    let style = ProgressStyle::with_template("[{bar:30}] {pos}/{len} {msg}")?.progress_chars("=> ");
    let bar = ProgressBar::new((chapters.len() * experiment::ALL.len()) as u64).with_style(style);
    let mut rows = Vec::new();
    for (chapter, subject) in chapters.iter().zip(subjects) {
        if bar.is_hidden() {
            // A log file gets a line a chapter. Progress is not worth failing for.
            let place = format!("{}/{}", rows.len() + 1, chapters.len());
            let _ = writeln!(io::stderr(), "measuring {} ({place})", chapter.label());
        }
        let mut results = BTreeMap::new();
        for experiment in &experiment::ALL {
            bar.set_message(format!("{}: {}", chapter.label(), experiment.name));
            results.insert(experiment.name, experiment.run(subject));
            bar.inc(1);
        }
        rows.push(Row { number: chapter.number, name: chapter.name.clone(), results });
    }
    bar.finish_and_clear();
    Ok(rows)
}
