//! The same line server in other languages and runtimes, as extra rows of the scoreboard.

use anyhow::Result;
use harness::Program;

use crate::Lab;
use crate::experiment::{Experiment, Limits, Outcome, Subject};
use crate::peers::{self, JAVA, JAVAC, Missing, NODE, PYTHON, Tool};

/// Builds those whose tools are installed, and says in `skipped` how to get the rest.
pub fn build(
    lab: &Lab,
    limits: Limits,
    skipped: &mut Vec<String>,
) -> Result<Vec<(&'static str, Subject)>> {
    // The flag says whether it runs requests on several threads, and so takes `--procs`.
    let models = [
        ("Go", true, peers::go(lab, "lines")),
        ("tokio", true, peers::rust(lab, "bench-tokio").map(|built| built["lines"].clone())),
        ("Node.js", false, script(lab, NODE, "node/lines.mjs")),
        ("Java NIO", false, java(lab)),
        ("Python asyncio", false, script(lab, PYTHON, "python/lines.py")),
    ];
    let mut subjects = Vec::new();
    for (name, has_procs, built) in models {
        match built {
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
