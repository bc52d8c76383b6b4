//! The order of the folders in `src/`, which is what lets a reader take them one at a time.

use std::fs;
use std::path::{Path, PathBuf};

/// A file may name its own folder, and those on earlier lines.
const ORDER: [&[&str]; 14] = [
    &["clock", "housekeeper", "platform", "wait_list"],
    &["stack"],
    &["task"],
    &["netpoll", "threads", "trace"],
    &["scheduler"],
    &["blocking", "job", "time"],
    &["nonblocking"],
    &["net_fd"],
    &["fs", "net", "spawn"],
    &["sync"],
    &["io", "scope"],
    &["process", "signal"],
    &["inspect"],
    &["runtime"],
];

/// The same, inside `scheduler/`. Any of these may name `Scheduler`, which holds their state.
const SCHEDULER_ORDER: [&[&str]; 9] = [
    &["global_queue", "run_queue", "sysmon"],
    &["prefetch"],
    &["processor"],
    &["idle", "lease"],
    &["worker"],
    &["park"],
    &["shutdown"],
    &["preempt", "start"],
    &["semaphore"],
];

/// A task points at its runtime, so that whoever wakes it knows where to queue it.
const THE_ARROW_UPWARD: (&str, &str) = ("task.rs", "use crate::scheduler::Scheduler;");

#[test]
fn each_folder_imports_only_from_those_below_it() {
    let rank = |name: &str| ORDER.iter().position(|line| line.contains(&name));
    let mut imports = 0;
    for (path, line) in lines_of_code().iter().filter(|(path, _)| path != Path::new("lib.rs")) {
        let folder = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let own_rank = rank(folder).unwrap_or_else(|| panic!("{folder} has no place in ORDER"));
        let Some((_, rest)) = line.split_once("crate::") else { continue };
        for name in first_names(rest) {
            let is_allowed = name == folder
                || rank(name).is_none_or(|rank| rank < own_rank)
                || (path.to_str().unwrap(), line.as_str()) == THE_ARROW_UPWARD;
            assert!(is_allowed, "{} has `{line}`", path.display());
            imports += 1;
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}

#[test]
fn the_schedulers_modules_form_no_circle() {
    let rank = |name: &str| SCHEDULER_ORDER.iter().position(|line| line.contains(&name));
    let mut imports = 0;
    for (path, line) in lines_of_code() {
        let Ok(inside) = path.strip_prefix("scheduler") else { continue };
        let module = inside.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let own_rank = rank(module).unwrap_or_else(|| panic!("{module} has no place in the order"));
        let Some((_, rest)) = line.split_once("super::").or(line.split_once("scheduler::")) else {
            continue;
        };
        for name in first_names(rest).filter(|&name| name != module) {
            let Some(rank) = rank(name) else { continue };
            assert!(rank < own_rank, "{} has `{line}`", path.display());
            imports += 1;
        }
    }
    assert!(imports > 20, "only {imports} imports were found");
}

#[test]
fn only_platform_knows_the_system_and_nothing_is_mounted_from_outside() {
    for (path, line) in lines_of_code() {
        let may_know =
            path.with_extension("").starts_with("platform") || path == Path::new("lib.rs");
        assert!(may_know || !line.contains("target_"), "{} has `{line}`", path.display());
        assert!(!line.contains("#[path"), "{} has `{line}`", path.display());
    }
}

/// In `{a, b}` each name counts. In `a::b`, only the first.
fn first_names(path: &str) -> impl Iterator<Item = &str> {
    let names = path.strip_prefix('{').or(path.split("::").next()).unwrap();
    names.split(|it: char| !it.is_alphanumeric() && it != '_')
}

/// Each line that is not a comment, with its file's path under `src/`.
fn lines_of_code() -> Vec<(PathBuf, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut paths, mut lines) = (vec![src.clone()], Vec::new());
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let (text, name) =
                (fs::read_to_string(&path).unwrap(), path.strip_prefix(&src).unwrap());
            let code = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
            lines.extend(code.map(|line| (name.to_owned(), line.to_owned())));
        }
    }
    lines
}
