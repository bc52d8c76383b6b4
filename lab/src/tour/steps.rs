//! The steps' part of the tour: each one's own experiment, before it and on it.

use anyhow::{Context, Result};
use harness::{Build, Chapter};
use serde::Serialize;

use super::progress::Progress;
use crate::Lab;
use crate::experiment::{self, Limits, Outcome, Probes, Subject};

#[derive(Serialize)]
pub struct Step {
    pub id: String,
    pub name: String,
    pub experiment: &'static str,
    pub figure: &'static str,
    /// The id of the chapter that `before` was measured on.
    pub previous: String,
    pub before: Outcome,
    pub after: Outcome,
}

/// Builds and measures them. A step without an experiment is left out.
pub fn measure(
    lab: &Lab,
    steps: &[&Chapter],
    limits: Limits,
    progress: &Progress,
) -> Result<Vec<Step>> {
    let mut pairs = Vec::new();
    for &step in steps {
        pairs.push([lab.catalogue.previous(step).context("a step cannot come first")?, step]);
    }
    let quietly = Build { quiet: true, ..lab.build.clone() };
    let build = || Subject::chapters(&quietly, pairs.as_flattened(), Probes::All, limits);
    let subjects = progress.building(steps, build)?;
    let mut measured = Vec::new();
    for ([previous, step], subjects) in pairs.into_iter().zip(subjects.chunks(2)) {
        let Some(experiment) = experiment::step::of(step)? else { continue };
        progress.show(format!("measuring {}: {}", step.label(), experiment.name));
        measured.push(Step {
            id: step.id.to_string(),
            name: step.name.clone(),
            experiment: experiment.name,
            figure: experiment.figure,
            previous: previous.id.to_string(),
            before: experiment.run(&subjects[0]),
            after: experiment.run(&subjects[1]),
        });
    }
    Ok(measured)
}
