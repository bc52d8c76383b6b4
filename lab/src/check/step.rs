//! One check or experiment on the reader's server.
//!
//! Each is taken by a second run of the lab, under the supervisor, so that a server which hangs or
//! spins is named as such, and whatever it has started ends with it.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use chapter_tests::{Check, checks_of, readable};
use harness::{Chapter, ChapterId, Program};
use serde::{Deserialize, Serialize};

use crate::experiment::{self, Experiment, FIRST_WITH_PROCS, Limits, Outcome};
use crate::supervisor::{self, Budget};

/// A request may rightly take 10 s, asleep or on every core, and the language may be a slow one.
pub const BUDGET: Budget = Budget { cpu_seconds: 60, quiet_seconds: 12, seconds: 120 };

/// The checks that a correct server can fail just by not being the book's, and what each does.
pub const HOUSE_STYLE: [(&str, &str); 6] = [
    (
        "rough_clients::an_ipv6_client_that_is_reset_in_the_queue_is_survived",
        "Resets an IPv6 client before it is accepted, and expects the next one to be answered.",
    ),
    (
        "command_line::the_banner_comes_first_and_advice_goes_to_stderr",
        "Expects nothing on stdout but `listening on ADDR`. Print anything else with `eprintln!`.",
    ),
    (
        "command_line::help_lists_this_chapters_flags",
        "Expects `--help` to list this chapter's flags, and none from a later chapter.",
    ),
    (
        "command_line::a_bad_flag_gets_one_line",
        "Gives the server bad flags, and expects it to fail with one line that names the fault.",
    ),
    (
        "command_line::a_port_in_use_gets_one_line",
        "Gives the server a port that is taken, and expects it to fail with one line.",
    ),
    (
        "costs::slow_reader_is_registered_once",
        "Floods the server, reads late, and expects the client's socket to be added to the poller \
         once and never modified.",
    ),
];

/// How [`Step::Start`] fails for a server that got as far as its banner.
pub const NO_FIRST_ECHO: &str = "the banner came, but a first line was not echoed";

#[derive(Clone, Copy)]
pub enum Step {
    /// Whether the command starts a server that the other steps can work with.
    Start,
    Check(Check),
    Experiment(&'static Experiment),
}

#[derive(Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    Failed(String),
    Measured { wall: bool, account: String },
    Skipped(String),
}

impl Step {
    /// Nobody is held to a chapter's wall, and only the book's runtimes can be probed from inside.
    pub fn all(chapter: &Chapter) -> impl Iterator<Item = Step> {
        let checks = checks_of(chapter).filter(|check| !check.is_wall).map(Step::Check);
        let experiments =
            experiment::ALL.iter().filter(|it| it.probes() == experiment::Probes::None);
        [Step::Start].into_iter().chain(checks).chain(experiments.map(Step::Experiment))
    }

    pub fn name(self) -> &'static str {
        match self {
            Step::Start => "start",
            Step::Check(check) => check.name,
            Step::Experiment(experiment) => experiment.name,
        }
    }

    /// Whether it has a line in the report.
    pub fn is_asked_for(self, strict: bool) -> bool {
        !matches!(self, Step::Start) && (strict || HOUSE_STYLE.iter().all(|it| it.0 != self.name()))
    }

    /// Has another process [`take`](Self::take) this step.
    pub fn supervise(self, chapter: ChapterId, command: &[OsString]) -> Result<Verdict> {
        let mut lab = Command::new(env::current_exe()?);
        lab.args(["check", &chapter.to_string(), "--step", self.name(), "--"]).args(command);
        let ending = supervisor::run(lab, BUDGET)?;
        let verdict = ending.output.lines().find_map(|line| serde_json::from_str(line).ok());
        Ok(match (ending.diagnosis(), verdict) {
            (None, Some(verdict)) => verdict,
            (Some(how), Some(Verdict::Failed(cause))) => {
                // The supervisor killed the server, and the check took that for the server's doing.
                let lines = cause.lines().filter(|line| !line.contains("had ended (signal: 9"));
                Verdict::Failed(format!(
                    "{how}\nThe check then killed it, which explains any reset or early end here:\n{}",
                    Vec::from_iter(lines).join("\n")
                ))
            }
            (Some(how), _) => Verdict::Failed(how),
            (None, None) => Verdict::Failed(ending.output),
        })
    }

    pub fn take(self, chapter: u32, command: &[OsString]) -> Verdict {
        let program = Program::new(&command[0]).with_args(&command[1..]);
        let subject = chapter_tests::Subject::new(program.clone(), chapter);
        let verdict = match self {
            Step::Start => is_the_server_itself(&subject).map(|()| Verdict::Passed),
            Step::Check(check) => match check.why_not_here() {
                Some(reason) => Ok(Verdict::Skipped(reason.into())),
                None => check.run(&subject).map(|()| Verdict::Passed),
            },
            Step::Experiment(experiment) => measure(experiment, program, chapter),
        };
        // Short enough for the supervisor to keep whole.
        let tell = |error| format!("{:.3000}", format!("{:#}", readable(error)).trim_end());
        verdict.unwrap_or_else(|error| Verdict::Failed(tell(error)))
    }
}

/// The checks signal and measure the process that they start. If that only waited for the real
/// server, it would pass for one that uses no CPU time and no threads.
fn is_the_server_itself(subject: &chapter_tests::Subject) -> Result<()> {
    subject.serve(|server| {
        let client = server.connect().context("cannot connect to the banner's address");
        let client = client.and_then(|mut it| it.ping().context(NO_FIRST_ECHO).map(|()| it));
        let mut client = client.map_err(|error| {
            // Its sockets close a moment before its end can be seen.
            let crash = server.wait(Duration::from_secs(2)).ok().and_then(supervisor::crash);
            crash.map_or(error, |crash| anyhow!("{NO_FIRST_ECHO}. {crash}"))
        })?;
        server.kill();
        // Silence will do, since Wine may keep a dead program's sockets open.
        client.set_timeout(Duration::from_secs(3))?;
        ensure!(
            client.ping().is_err(),
            "the command is not the server, but starts it as another process, which the checks \
             cannot measure. Build the server and name its binary, or use `exec` in a script."
        );
        Ok(())
    })
}

fn measure(experiment: &Experiment, program: Program, chapter: u32) -> Result<Verdict> {
    let subject =
        experiment::Subject::new(program, chapter >= FIRST_WITH_PROCS, Limits::new(false)?);
    Ok(match experiment.run(&subject) {
        Outcome::Measured(it) => Verdict::Measured { wall: it.wall, account: it.account },
        Outcome::NotApplicable { reason } | Outcome::Absent { reason } => Verdict::Skipped(reason),
        Outcome::Failed { reason } => anyhow::bail!(reason),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_check_of_house_style_exists() {
        for (name, _) in HOUSE_STYLE {
            assert!(chapter_tests::checks_for(16).any(|check| check.name == name), "{name}");
        }
    }
}
