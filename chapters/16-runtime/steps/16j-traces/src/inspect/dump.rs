//! Every task, and what it is waiting for.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use crate::clock;
use crate::scheduler::{self, Scheduler};
use crate::task::status::{Activity, WaitReason};

/// How many of a group's tasks are named.
const NAMED: usize = 5;

/// Lists the tasks of the calling task's runtime, grouping those that are alike. Outside a task it
/// is an error; a plain thread uses a [`Monitor`].
///
/// ```text
/// netpoller: 102 tasks
///   1 running for 0 ms, spawned at src/main.rs:5:29: G1
///   101 waiting for a mutex for 1.5 s to 9.0 s, spawned at src/main.rs:12:9: G2, G3, G4, G5, G6, ...
/// ```
pub fn dump() -> io::Result<String> {
    Ok(describe(&*scheduler::current("dump")?))
}

/// Lets any thread look at a runtime, even one whose every processor is stuck.
#[derive(Clone)]
pub struct Monitor(Arc<Scheduler>);

impl Monitor {
    /// A monitor for the calling task's runtime. Outside a task it is an error.
    pub fn current() -> io::Result<Monitor> {
        scheduler::current("Monitor::current").map(Monitor)
    }

    /// As [`dump`]. After shutdown, it lists the tasks that were leaked.
    pub fn dump(&self) -> String {
        describe(&self.0)
    }
}

/// Nothing is stopped meanwhile, so each task is described as it was at a slightly different moment.
pub fn describe(scheduler: &Scheduler) -> String {
    let mut tasks = scheduler.registry.all();
    tasks.sort_unstable_by_key(|task| task.id);
    let mut groups: BTreeMap<_, Vec<(u64, u64)>> = BTreeMap::new();
    for task in &tasks {
        let (activity, since) = task.waker.activity();
        groups.entry((activity, task.spawned_at)).or_default().push((task.id, since));
    }

    clock::note_time();
    let now = clock::rough_millisecond();
    let mut text =
        format!("netpoller: {} task{}\n", tasks.len(), if tasks.len() == 1 { "" } else { "s" });
    for ((activity, spawned_at), members) in groups {
        let ages = members.iter().map(|&(_, since)| now.saturating_sub(since));
        let mut span =
            [ages.clone().min(), ages.max()].map(|age| in_units(age.unwrap_or(0))).to_vec();
        span.dedup();
        let mut names: Vec<_> =
            members.iter().take(NAMED).map(|(id, _)| format!("G{id}")).collect();
        names.extend((members.len() > NAMED).then(|| "...".to_owned()));
        let (count, doing) = (members.len(), in_words(activity));
        let _ = writeln!(
            text,
            "  {count} {doing} for {}, spawned at {spawned_at}: {}",
            span.join(" to "),
            names.join(", ")
        );
    }
    text
}

fn in_words(activity: Activity) -> String {
    match activity {
        Activity::Runnable => "runnable".to_owned(),
        Activity::Running => "running".to_owned(),
        Activity::Blocking => "inside `blocking`".to_owned(),
        Activity::Parked { reason: WaitReason::Sleep, .. } => "sleeping".to_owned(),
        Activity::Parked { reason, has_deadline: false } => {
            format!("waiting for {}", reason.describe())
        }
        Activity::Parked { reason, has_deadline: true } => {
            format!("waiting for {} or a deadline", reason.describe())
        }
    }
}

fn in_units(milliseconds: u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.1} s", Duration::from_millis(milliseconds).as_secs_f64()),
    }
}
