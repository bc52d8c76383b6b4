//! Replays a trace, and objects to anything that a correct scheduler cannot do.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use self::State::{Ended, Parked, Runnable, RunningOn};
use crate::events;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State<'a> {
    /// Spawned, woken or yielded, since it last ran.
    Runnable,
    RunningOn(&'a str),
    Parked,
    Ended,
}

#[derive(Default)]
struct World<'a> {
    tasks: HashMap<u64, State<'a>>,
    owners: HashMap<u64, &'a str>,
    busy_threads: HashSet<&'a str>,
    poller: Option<&'a str>,
}

pub fn check(trace: &Value) -> Result<()> {
    let mut world = World::default();
    for (index, (name, fields)) in events(trace).enumerate() {
        world.step(name, fields).with_context(|| format!("event {index}, {name} {fields}"))?;
    }
    crate::format::check(trace)
}

impl<'a> World<'a> {
    fn step(&mut self, name: &str, fields: &'a Value) -> Result<()> {
        let thread = fields["thread"].as_str().unwrap();
        let (task, processor) = (fields["g"].as_u64(), fields["p"].as_u64());
        let state = task.and_then(|task| self.tasks.get(&task).copied());
        let owner = processor.and_then(|processor| self.owners.get(&processor).copied());
        match name {
            "spawn" => {
                ensure!(state.is_none(), "a task is spawned once");
                self.tasks.insert(task.unwrap(), Runnable);
            }
            "wake" => {
                ensure!(state == Some(Parked), "only a parked task is woken");
                self.tasks.insert(task.unwrap(), Runnable);
            }
            "queue" | "steal" => {
                let may_fill = processor.is_none() || owner == Some(thread);
                ensure!(may_fill, "only its owner fills a queue");
                ensure!(state == Some(Runnable), "only a runnable task is queued");
            }
            "run" => {
                ensure!(!matches!(state, Some(RunningOn(_))), "a G runs on one M at a time");
                ensure!(state == Some(Runnable), "every run follows a wake");
                ensure!(owner == Some(thread), "an M runs a G only with a P");
                ensure!(self.busy_threads.insert(thread), "an M runs one G at a time");
                self.tasks.insert(task.unwrap(), RunningOn(thread));
            }
            "yield" | "preempt" | "park" | "end" => {
                ensure!(state == Some(RunningOn(thread)), "only a running task pauses");
                self.busy_threads.remove(thread);
                let next = match name {
                    "park" => Parked,
                    "end" => Ended,
                    _ => Runnable,
                };
                self.tasks.insert(task.unwrap(), next);
            }
            "timer" | "enter blocking" | "leave blocking" => {
                ensure!(state == Some(RunningOn(thread)), "only a running task acts");
            }
            "take" => {
                ensure!(owner.is_none(), "a P has one M");
                self.owners.insert(processor.unwrap(), thread);
            }
            "release" => {
                ensure!(owner == Some(thread), "only its owner releases a P");
                self.owners.remove(&processor.unwrap());
            }
            "hand off" => {
                ensure!(owner.is_some(), "only an owned P is handed off");
                self.owners.remove(&processor.unwrap());
            }
            "poll wait" => {
                ensure!(self.poller.replace(thread).is_none(), "one M sleeps in the poller");
            }
            "polled" => self.poller = self.poller.filter(|&poller| poller != thread),
            _ => bail!("every event is a known one"),
        }
        Ok(())
    }
}

#[test]
fn each_main_rule_can_fail() {
    let start = [("M0", "spawn", 0), ("M0", "take", 0), ("M0", "run", 0)];
    for (sequel, rule) in [
        (vec![("M1", "take", 1), ("M1", "run", 1)], "a G runs on one M at a time"),
        (vec![("M1", "take", 0)], "a P has one M"),
        (vec![("M0", "park", 0), ("M0", "run", 0)], "every run follows a wake"),
    ] {
        let entries = start.into_iter().chain(sequel).map(|(thread, name, p)| {
            json!({ "cat": "event", "name": name, "args": { "thread": thread, "g": 1, "p": p } })
        });
        let error = check(&json!({ "traceEvents": Vec::from_iter(entries) })).unwrap_err();
        assert_eq!(error.root_cause().to_string(), rule);
    }
}
