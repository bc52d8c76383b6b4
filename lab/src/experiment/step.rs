//! A step's own experiment: a probe, and the `experiment.toml` in the step's folder that says how to
//! judge it. On the chapter before the step the probe may well crash or hang, and that is its wall.

use anyhow::{Result, bail, ensure};
use harness::Chapter;
use rlimit::Resource;
use serde::Deserialize;
use serde_json::Value;

use super::outcome::Skip;
use super::{Experiment, Reading, Subject};
use crate::sources;
use crate::supervisor::{self, Budget, Ending};

const BUDGET: Budget = Budget { cpu_seconds: 20, quiet_seconds: 2, seconds: 30 };

/// How a Rust program exits after a panic.
const PANICKED: i32 = 101;

/// `experiment.toml`, which CONTRIBUTING.md explains.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Definition {
    name: String,
    figure: String,
    method: String,
    #[serde(default)]
    unit: String,
    clear: Goal,
    #[serde(default)]
    #[expect(dead_code, reason = "it is for tests/steps.rs")]
    timed: bool,
    if_wall: String,
    if_clear: String,
}

/// What a probe has to do to be clear of the wall.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case")]
enum Goal {
    /// It answers `true`. Each sentence tells what the probe saw, if it gave that answer.
    Answers {
        if_true: String,
        if_false: String,
    },
    /// It prints this, however it then ends.
    Says(String),
    AtMost(f64),
    AtLeast(f64),
}

/// The experiment in `step`'s folder.
pub fn of(step: &Chapter) -> Result<Option<&'static Experiment>> {
    let path = step.folder.join("experiment.toml");
    path.exists().then(|| sources::parse(&path).map(experiment)).transpose()
}

fn experiment(definition: Definition) -> &'static Experiment {
    // It lasts as long as the experiments that are compiled in.
    let it: &'static Definition = Box::leak(Box::new(definition));
    let goal = match it.clear {
        Goal::Answers { .. } | Goal::Says(_) => "yes".to_owned(),
        Goal::AtMost(most) => format!("at most {most}"),
        Goal::AtLeast(least) => format!("at least {least}"),
    };
    Box::leak(Box::new(Experiment {
        name: &it.name,
        unit: &it.unit,
        figure: &it.figure,
        goal: goal.leak(),
        if_wall: it.if_wall.trim(),
        if_clear: it.if_clear.trim(),
        measure: Box::leak(Box::new(|subject: &Subject| it.measure(subject))),
    }))
}

impl Definition {
    fn measure(&self, subject: &Subject) -> Result<Reading> {
        let probes = subject.probes()?;
        // The probe inherits this. A crash that is expected should leave no core file.
        Resource::CORE.set(0, 0)?;
        let mut probe = probes.with_args([&self.name]).command();
        probe.env("RUST_BACKTRACE", "0");
        self.judge(&supervisor::run(probe, BUDGET)?)
    }

    fn judge(&self, ending: &Ending) -> Result<Reading> {
        let account = |seen: &str| format!("{} {seen}", self.method.trim());
        if let Goal::Says(words) = &self.clear
            && let Some(line) = ending.output.lines().find(|line| line.contains(words))
        {
            return Ok(Reading::reply(true, account(&format!("It said: {line}"))));
        }
        let has_panicked = ending.status.code() == Some(PANICKED);
        if let Some(how) = ending.diagnosis().or(has_panicked.then(|| "It panicked.".into())) {
            let cell = if ending.excess.is_some() { "hung" } else { "died" }.to_owned();
            // The rest of a diagnosis is advice for someone who has made a mistake.
            let how = how.split_inclusive(". ").next().unwrap_or_default().trim_end();
            let panic = ending.output.lines().skip_while(|it| !it.contains("panicked at")).nth(1);
            let panic = panic.map_or(String::new(), |message| format!(" The panic was: {message}"));
            let reading = Reading::reply(false, account(&format!("{how}{panic}")));
            return Ok(Reading { cell, ..reading });
        }
        ensure!(ending.is_success(), "the probe failed: {}", ending.output.trim_end());

        let answer = ending.output.lines().rev().find_map(|line| serde_json::from_str(line).ok());
        let figure = |value: f64, wall| {
            let show = if value.fract() == 0.0 { Reading::count } else { Reading::ratio };
            let seen = format!("The figure was {} {}", (value * 100.0).round() / 100.0, self.unit);
            show(value, wall, account(&format!("{}.", seen.trim_end())))
        };
        Ok(match (&self.clear, answer.as_ref().and_then(Value::as_f64), answer) {
            (_, _, Some(Value::Null)) => {
                bail!(Skip::NotApplicable("the probe cannot ask that of this chapter here".into()))
            }
            (Goal::Says(words), ..) => {
                Reading::reply(false, account(&format!("It ended without printing {words:?}.")))
            }
            (Goal::Answers { if_true, if_false }, _, Some(Value::Bool(answer))) => {
                Reading::reply(answer, account(if answer { if_true } else { if_false }))
            }
            (Goal::AtMost(most), Some(value), _) => figure(value, value > *most),
            (Goal::AtLeast(least), Some(value), _) => figure(value, value < *least),
            _ => bail!("the probe answered {:?}", ending.output),
        })
    }
}

#[cfg(test)]
mod tests {
    use harness::Program;

    use super::*;
    use crate::experiment::{Limits, Outcome};

    /// The cell for a probe that is this shell script.
    fn cell(goal: &str, script: &str) -> String {
        let words = "name = 'a'\nfigure = ''\nmethod = ''\nif-wall = ''\nif-clear = ''";
        let mut subject = Subject::new(Program::new("true"), true, Limits::new(false).unwrap());
        subject.probes = Some(Program::new("/bin/sh").with_args(["-c", script]));
        match experiment(toml::from_str(&format!("{words}\n{goal}")).unwrap()).run(&subject) {
            Outcome::Measured(it) => format!("{}{}", if it.wall { "*" } else { "" }, it.cell),
            Outcome::NotApplicable { .. } => "n/a".into(),
            _ => "ERR".into(),
        }
    }

    #[test]
    fn a_crash_or_a_hang_is_a_wall_and_a_probe_that_cannot_run_is_not() {
        let answers = "clear.answers = { if-true = '', if-false = '' }";
        for (goal, script, expected) in [
            (answers, "echo noise >&2; echo true", "yes"),
            (answers, "echo false", "*no"),
            (answers, "exec sleep 600", "*hung"),
            (answers, "exit 101", "*died"),
            (answers, "echo null", "n/a"),
            (answers, "echo error: no such probe; exit 1", "ERR"),
            (answers, "echo 7", "ERR"),
            ("clear.says = 'overflow'", "echo an overflow; kill -ABRT $$", "yes"),
            ("clear.says = 'overflow'", "kill -SEGV $$", "*died"),
            ("clear.says = 'overflow'", "echo true", "*no"),
            ("clear.at-most = 600", "echo 600", "600"),
            ("clear.at-most = 600", "echo 1001", "*1001"),
            ("clear.at-least = 1.5", "echo 0.93", "*0.9"),
        ] {
            assert_eq!(cell(goal, script), expected, "{goal}: {script}");
        }
    }
}
