//! The same line server in other languages and runtimes, as extra rows of the scoreboard.

use anyhow::Result;
use harness::Program;

use crate::Lab;
use crate::experiment::{Experiment, Limits, Outcome, Subject};
use crate::peers::{self, JAVA, JAVAC, Missing, NODE, PYTHON, Tool};

struct Model {
    name: &'static str,
    /// Whether it runs requests on several threads, and so takes `--procs`.
    has_procs: bool,
    build: fn(&Lab) -> Result<Program>,
}

const MODELS: [Model; 5] = [
    Model { name: "Go", has_procs: true, build: |lab| peers::go(lab, "lines") },
    Model { name: "tokio", has_procs: true, build: tokio },
    Model { name: "Node.js", has_procs: false, build: |lab| script(lab, NODE, "node/lines.mjs") },
    Model { name: "Java NIO", has_procs: false, build: java },
    Model {
        name: "Python asyncio",
        has_procs: false,
        build: |lab| script(lab, PYTHON, "python/lines.py"),
    },
];

/// Builds those whose tools are installed, and says in `skipped` how to get the rest.
pub fn build(
    lab: &Lab,
    limits: Limits,
    skipped: &mut Vec<String>,
) -> Result<Vec<(&'static str, Subject)>> {
    let mut subjects = Vec::new();
    for Model { name, has_procs, build } in MODELS {
        match build(lab) {
            Ok(server) => subjects.push((name, Subject::new(server, has_procs, limits))),
            Err(error) if error.is::<Missing>() => skipped.push(format!("{name}: {error}")),
            Err(error) => return Err(error),
        }
    }
    Ok(subjects)
}

/// Leaves out the experiments that would judge our short programs, and not the model.
pub fn run(experiment: &Experiment, subject: &Subject) -> Outcome {
    let reason = match experiment.name {
        "slow-reader" | "switch" | "many" => "it needs a probe inside the runtime",
        "stop" => "these short servers leave out an orderly stop",
        _ => return experiment.run(subject),
    };
    Outcome::NotApplicable { reason: reason.into() }
}

fn tokio(lab: &Lab) -> Result<Program> {
    Ok(peers::rust(lab, "bench-tokio")?["lines"].clone())
}

fn script(lab: &Lab, interpreter: Tool, path: &str) -> Result<Program> {
    interpreter.version()?;
    Ok(Program::new(interpreter.command).with_args([peers::source(lab, path)]))
}

fn java(lab: &Lab) -> Result<Program> {
    let classes = peers::output(lab, "java")?;
    JAVAC.run(lab, "java", &["-d", &classes, "Lines.java"])?;
    JAVA.version()?;
    Ok(Program::new(JAVA.command).with_args(["-cp", &classes, "Lines"]))
}
