//! `cargo lab try`: one experiment on one chapter, explained.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use console::style;
use harness::Chapter;

use crate::experiment::{Experiment, Limits, Outcome, Subject};
use crate::{Lab, output};

#[derive(clap::Args)]
pub struct Args {
    /// The chapter, by number or name
    chapter: String,
    /// second, crowd, idle, needle, slow-reader, sleep, sleeper, cores, switch, hop, block, spin,
    /// stop, many, or a step's own
    experiment: String,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    /// Go past 1,000 connections and 512 MB, as far as the machine allows
    #[arg(long)]
    full: bool,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let chapter = lab.catalogue.lookup(&args.chapter)?;
    let experiment = Experiment::lookup(&lab.catalogue, &args.experiment)?;
    let limits = Limits::new(args.full)?;
    let subjects = Subject::chapters(&lab.build, &[chapter], experiment.probes(), limits)?;
    let outcome = experiment.run(&subjects[0]);

    let out = &mut output::stdout();
    if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&outcome)?)?;
    } else {
        explain(out, chapter, experiment, &outcome)?;
    }
    Ok(if outcome.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn explain(
    out: &mut impl Write,
    chapter: &Chapter,
    experiment: &Experiment,
    outcome: &Outcome,
) -> Result<()> {
    writeln!(out, "{}\n", style(format!("{} on {}", experiment.name, chapter.label())).bold())?;
    paragraph(out, "Figure", experiment.figure)?;
    match outcome {
        Outcome::Measured(reading) => {
            let (verdict, meaning) = match reading.wall {
                true => ("hits the wall", experiment.if_wall),
                false => ("is clear of the wall", experiment.if_clear),
            };
            paragraph(out, "Measured", &reading.account)?;
            let mut result = format!("{}, which {verdict}", reading.cell);
            // A yes or a no has no threshold to explain.
            if experiment.wall != "no" {
                result += &format!(" ({})", experiment.wall);
            }
            paragraph(out, "Result", &result)?;
            paragraph(out, "Meaning", meaning)
        }
        Outcome::NotApplicable { reason } => paragraph(out, "Result", &format!("n/a: {reason}")),
        Outcome::Absent { reason } => paragraph(out, "Result", &format!("absent: {reason}")),
        Outcome::Failed { reason } => bail!("the experiment failed: {reason}"),
    }
}

fn paragraph(out: &mut impl Write, heading: &str, text: &str) -> Result<()> {
    let heading = format!("{heading:10}");
    let shape = textwrap::Options::new(80).initial_indent(&heading).subsequent_indent("          ");
    Ok(writeln!(out, "{}", textwrap::fill(text, shape))?)
}
