//! `switch` and `many`, which use a runtime directly, from the `probes` program.
//!
//! Through sockets, system calls would drown the cost of a switch, and descriptors would run out
//! before stacks do.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::crowd::room::setting;
use super::outcome::Skip;
use super::subject::{PROCS, require_two_cores};
use super::{ALL, Experiment, Probes, Reading, Subject};

pub const SWITCH: Experiment = Experiment {
    name: "switch",
    unit: "ratio",
    figure: "switches a second among yielding tasks on two Ps, against one P",
    goal: "a ratio of at least 1",
    if_wall: "A second thread makes things slower. Every switch takes the lock of the one run \
        queue, so the threads spend their time passing that lock between their cores.",
    if_clear: "Each thread switches among tasks in a queue of its own, and does not wait for the \
        other.",
    measure: &switch,
};

pub const MANY: Experiment = Experiment {
    name: "many",
    unit: "task",
    figure: "how many tasks can be started and left waiting",
    goal: "no task is refused",
    if_wall: "A stack and its guard page are two mappings, and Linux allows a process only \
        `vm.max_map_count` of them, 65,530 by default. Memory is not what ran out. Guards that need \
        no mapping of their own came with Linux 6.13.",
    if_clear: "No task needs a mapping of its own, so only memory limits how many there can be. \
        Either the stacks share a few large mappings, with guards inside them, or there are no \
        stacks.",
    measure: &many,
};

impl Experiment {
    /// What it needs of the `probes` program, which takes a while to build.
    pub fn probes(&self) -> Probes {
        if [SWITCH.name, MANY.name].contains(&self.name) {
            Probes::OfTheScoreboard
        } else if ALL.iter().any(|it| it.name == self.name) {
            Probes::None
        } else {
            Probes::All
        }
    }
}

#[derive(Deserialize)]
struct Parked {
    started: usize,
    memory: u64,
    refusal: Option<String>,
}

fn switch(subject: &Subject) -> Result<Reading> {
    let rate = |procs: usize| probe::<f64>(subject, &["switch", &procs.to_string()]);
    let one = rate(1)?;
    if !subject.has_procs {
        let reason =
            format!("it has one thread, which makes {:.0} million switches a second", one / 1e6);
        bail!(Skip::NotApplicable(reason));
    }
    require_two_cores()?;
    let two = rate(PROCS)?;

    let ratio = two / one;
    let account = format!(
        "Tasks that do nothing but yield made {:.1} million switches a second on one P, and \
         {:.1} million on two, which is {ratio:.2} times as many.",
        one / 1e6,
        two / 1e6
    );
    Ok(Reading::ratio(ratio, ratio < 1.0, account).with("one_p", one).with("two_ps", two))
}

fn many(subject: &Subject) -> Result<Reading> {
    let (wanted, cap) = (subject.limits.gs, subject.limits.memory);
    let Parked { started, memory, refusal } =
        probe(subject, &["many", &wanted.to_string(), &cap.to_string()])?;

    // Only Linux has such a limit.
    let most_mappings = setting("vm.max_map_count").pop();
    // Getting this far proves nothing where the plainest stacks would have got as far.
    let ending = match &refusal {
        Some(refusal) => format!("The next was refused: {refusal}."),
        None if most_mappings.is_none_or(|limit| limit / 2 > started as u64) => {
            let reason =
                format!("{started} tasks started, and this system allows the mappings for more");
            bail!(Skip::NotApplicable(reason));
        }
        None if started < wanted => "The experiment stopped there, at its memory limit.".into(),
        None => "The experiment asked for no more.".into(),
    };
    let bytes = memory as f64 / started.max(1) as f64;
    let account = format!(
        "{started} tasks started and went to sleep, in {} MB of resident memory, or {bytes:.0} \
         bytes each. {ending}",
        memory / 1_000_000
    );
    Ok(Reading::count(started as f64, refusal.is_some(), account).with("bytes_a_g", bytes))
}

fn probe<T: DeserializeOwned>(subject: &Subject, args: &[&str]) -> Result<T> {
    const WATCHDOG: Duration = Duration::from_secs(120);
    let answer = subject.probes()?.with_args(args).spawn()?.read_line(WATCHDOG)?;
    serde_json::from_str(&answer).with_context(|| format!("the probe answered {answer:?}"))
}
