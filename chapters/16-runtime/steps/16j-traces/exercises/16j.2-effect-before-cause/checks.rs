//! The checks for exercise 16j.2. G1 spawns G2 and joins it, on one processor.

use std::path::Path;
use std::{fs, process};

use ch16j_traces::{Runtime, spawn};
use exercise_kit::{Result, ensure, watched};

/// From the moment that it is queued, another worker could run it.
#[test]
fn a_task_is_spawned_before_it_is_queued() -> Result<()> {
    let story = story_of(2)?;
    ensure!(story.starts_with("spawn queue"), "G2 does something before its `spawn`: {story}");
    Ok(())
}

/// The same goes for a task that has been parked.
#[test]
fn a_task_is_woken_before_it_is_queued() -> Result<()> {
    let story = story_of(1)?;
    ensure!(story.contains("park wake queue"), "G1 does something before its `wake`: {story}");
    Ok(())
}

/// The names of one task's events, in the trace's order.
fn story_of(task: u64) -> Result<String> {
    let path =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{task}.json", process::id()));
    let runtime = Runtime::new().procs(1).without_sysmon().trace(&path);
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || Ok(unsafe { runtime.run(|| _ = spawn(|| ()).join()) }?))?;
    let text = fs::read_to_string(&path)?;
    fs::remove_file(path)?;
    let events = text.lines().filter(|line| line.contains(&format!(r#""g":{task}"#)));
    let names = events.filter_map(|line| line.split_once(r#""name":""#)?.1.split('"').next());
    Ok(names.collect::<Vec<_>>().join(" "))
}
