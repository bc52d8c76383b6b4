//! The experiments. Each takes a way to start a server and returns what it measured.
//!
//! None of them knows which chapter it is looking at: a wall is a figure past a threshold.

mod burn;
mod cores;
pub mod crowd;
mod hop;
mod in_process;
mod outcome;
mod second;
mod slow_reader;
mod stall;
pub mod step;
mod stop;
mod subject;

use anyhow::Result;
use harness::Catalogue;

pub use self::outcome::{Outcome, Reading};
pub use self::subject::{FIRST_WITH_PROCS, Limits, Probes, Subject, gather, has_probes};
use crate::names;

pub struct Experiment {
    pub name: &'static str,
    /// The unit of the figure, short enough to head a column.
    pub unit: &'static str,
    /// What the figure is, in one line.
    pub figure: &'static str,
    /// Which figures are good enough. Any other is a wall.
    pub goal: &'static str,
    /// What it means to hit the wall.
    pub if_wall: &'static str,
    /// What it means not to.
    pub if_clear: &'static str,
    measure: &'static dyn Fn(&Subject) -> Result<Reading>,
}

/// In the order in which the book runs into their walls.
pub const ALL: [Experiment; 14] = [
    second::SECOND,
    crowd::CROWD,
    burn::IDLE,
    crowd::NEEDLE,
    slow_reader::SLOW_READER,
    stall::SLEEP,
    burn::SLEEPER,
    cores::CORES,
    in_process::SWITCH,
    hop::HOP,
    stall::BLOCK,
    stall::SPIN,
    stop::STOP,
    in_process::MANY,
];

impl Experiment {
    /// Finds one of the scoreboard's, or a step's own.
    pub fn lookup(catalogue: &Catalogue, typed: &str) -> Result<&'static Experiment> {
        let mut all = Vec::from_iter(&ALL);
        for chapter in catalogue.chapters() {
            all.extend(step::of(chapter)?);
        }
        names::lookup("experiment", typed, &all, |it| (it.name, it.figure))
    }

    pub fn run(&self, subject: &Subject) -> Outcome {
        subject.measure(self.measure)
    }
}

#[cfg(test)]
mod tests {
    use harness::{Build, Program};

    use super::*;

    const SMALL: Limits = Limits { connections: 20, gs: 0, memory: 0 };

    fn outcome(package: &str, experiment: &str) -> Outcome {
        let build = Build::like_this_program(Catalogue::find().unwrap().root());
        let subject = Subject::new(build.program(package).unwrap(), false, SMALL);
        Experiment::lookup(&Catalogue::find().unwrap(), experiment).unwrap().run(&subject)
    }

    /// Only the experiments whose figure is an order or a count, which no load can change.
    #[test]
    fn a_wall_comes_from_what_the_server_does() {
        for (package, experiment, wall) in [
            ("ch01-blocking", "second", true),
            ("ch02-threads", "second", false),
            ("ch02-threads", "crowd", true),
            ("ch04-poll", "crowd", false),
            ("ch05-level-triggered", "slow-reader", true),
            ("ch06-edge-triggered", "slow-reader", false),
        ] {
            let outcome = outcome(package, experiment);
            let agrees = matches!(&outcome, Outcome::Measured(reading) if reading.wall == wall);
            assert!(agrees, "{experiment} on {package}: {outcome:?}");
        }
    }

    #[test]
    fn a_question_that_cannot_be_put_is_not_applicable() {
        for experiment in ["crowd", "slow-reader", "many"] {
            let outcome = outcome("ch01-blocking", experiment);
            assert!(matches!(outcome, Outcome::NotApplicable { .. }), "{experiment}: {outcome:?}");
        }
    }

    #[test]
    fn a_server_that_cannot_run_here_gives_its_reason_for_every_experiment() {
        let refusal = "echo 'error: this chapter cannot run here: no ring' >&2; exit 1";
        let subject = Subject::new(Program::new("sh").with_args(["-c", refusal]), false, SMALL);
        for outcome in ALL.iter().map(|experiment| experiment.run(&subject)) {
            let agrees =
                matches!(&outcome, Outcome::NotApplicable { reason } if reason == "no ring");
            assert!(agrees, "{outcome:?}");
        }
    }

    #[test]
    fn a_program_that_does_not_serve_passes_nothing() {
        let subject = Subject::new(Program::new("echo"), false, SMALL);
        for experiment in ALL.iter().filter(|it| it.probes() == Probes::None) {
            let outcome = experiment.run(&subject);
            assert!(outcome.reason().is_some(), "{}: {outcome:?}", experiment.name);
        }
        assert!(second::SECOND.run(&subject).has_failed());
    }
}
