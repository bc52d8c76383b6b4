//! The rules of the Trace Event format, which a viewer needs in order to draw a trace.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

#[derive(Default)]
struct Track {
    /// How many `B`s have not met their `E`.
    depth: usize,
    /// When the last `X` ends, in nanoseconds.
    busy_until: u64,
}

#[derive(Default)]
struct Viewer<'a> {
    tracks: HashMap<(Option<u64>, Option<u64>), Track>,
    time: u64,
    used_ids: HashSet<u64>,
    /// The category and name of each flow that has begun and not ended.
    flows: HashMap<u64, [&'a Value; 2]>,
}

pub fn check(trace: &Value) -> Result<()> {
    let mut viewer = Viewer::default();
    for entry in trace["traceEvents"].as_array().unwrap() {
        viewer.read(entry).with_context(|| entry.clone())?;
    }
    ensure!(viewer.tracks.values().all(|track| track.depth == 0), "every slice ends");
    Ok(())
}

impl<'a> Viewer<'a> {
    fn read(&mut self, entry: &'a Value) -> Result<()> {
        let nanos = |key: &str| entry[key].as_f64().map(|micros| (micros * 1e3).round() as u64);
        let place = (entry["pid"].as_u64(), entry["tid"].as_u64());
        let phase = entry["ph"].as_str().context("every entry has a phase")?;
        ensure!(phase == "E" || entry["name"].is_string(), "every entry has a name");
        if phase == "M" {
            self.tracks.entry(place).or_default();
            return Ok(());
        }
        let track = self.tracks.get_mut(&place).context("every track has a name")?;
        let now = nanos("ts").context("every entry has a time")?;
        ensure!(std::mem::replace(&mut self.time, now) <= now, "time goes forward");
        let is_in_sliver = now < track.busy_until;
        ensure!(!(is_in_sliver && ["B", "E", "X"].contains(&phase)), "slices nest");
        match phase {
            "B" => {
                track.depth += 1;
                ensure!(track.depth == 1, "turns do not overlap");
            }
            "E" => track.depth = track.depth.checked_sub(1).context("a slice ends once")?,
            "X" => track.busy_until = now + nanos("dur").context("a whole slice has a length")?,
            "s" | "f" => {
                ensure!(is_in_sliver || track.depth > 0, "a flow's ends are in slices");
                let id = entry["id"].as_u64().context("a flow has an id")?;
                let kind = [&entry["cat"], &entry["name"]];
                if phase == "s" {
                    ensure!(self.used_ids.insert(id), "no two flows share an id");
                    self.flows.insert(id, kind);
                } else {
                    ensure!(self.flows.remove(&id) == Some(kind), "a flow ends as it began");
                    ensure!(entry["bp"] == "e", "a flow binds to the slice that encloses it");
                }
            }
            _ => ensure!(phase == "i", "every phase is a known one"),
        }
        Ok(())
    }
}

#[test]
fn the_rules_of_nesting_and_flows_can_fail() {
    for (phases, rule) in [
        ("BXE", "slices nest"),
        ("BEE", "a slice ends once"),
        ("B", "every slice ends"),
        ("s", "a flow's ends are in slices"),
        ("Bsfs", "no two flows share an id"),
        ("Bf", "a flow ends as it began"),
    ] {
        let entry =
            |phase| json!({ "ph": phase, "name": "", "ts": 0, "dur": 1, "id": 1, "bp": "e" });
        let entries: Vec<_> = format!("M{phases}").chars().map(entry).collect();
        let error = check(&json!({ "traceEvents": entries })).unwrap_err();
        assert_eq!(error.root_cause().to_string(), rule, "{phases}");
    }
}
