//! `cargo lab check`, with the book's servers and a few shell scripts standing in for a reader's.

mod scratch;

use std::fs;

use scratch::{Run, await_end, binary, lab};
use tempfile::NamedTempFile;

fn check(flags: &str, command: &[&str]) -> Run {
    lab(&[&["check"], &Vec::from_iter(flags.split(' '))[..], &["--"], command].concat())
}

#[test]
fn a_right_server_passes_and_its_wall_is_only_reported() {
    let run = check("blocking", &[&binary("ch01-blocking")]);
    run.assert(true, &["ok lines::a_split_line_is_one_line", "wall second", " 0 failed"]);
}

#[test]
fn a_better_server_than_the_chapters_passes() {
    let run = check("1 --only Second", &[&binary("ch02-threads")]);
    run.assert(true, &["clear second"]);
    // Nobody is held to a chapter's wall.
    let run = check("3 --only sleep_stalls_everyone", &[&binary("ch02-threads")]);
    run.assert(false, &["has nothing with"]);
    let run = check("8 --only out-of-descriptors", &[&binary("ch02-threads")]);
    run.assert(true, &["1 passed, 0 failed"]);
}

#[test]
fn a_failure_is_explained_and_the_other_checks_still_run() {
    let run = check("4 --only crowd,idle_costs", &[&binary("ch02-threads")]);
    let failure = "FAIL costs::crowd_shares_a_few_threads 100 clients have 101 threads";
    run.assert(false, &[failure, "ok costs::idle_costs_nothing", "1 passed, 1 failed"]);
}

#[test]
fn a_server_that_hangs_is_diagnosed() {
    let run = check("2 --only second_client", &[&binary("ch01-blocking")]);
    run.assert(false, &["FAIL stalls::second_client_is_answered It hung", "check then killed it"]);
    assert!(!run.text.contains("SIGKILL"), "{}", run.text);
}

#[test]
fn house_style_is_required_only_when_strict() {
    let line = format!("sh -c 'exec \"$0\" \"$@\" 2>/dev/null' '{}'", binary("ch01-blocking"));
    check("1 --only command_line,split", &[&line]).assert(true, &[" 0 failed"]);
    let run = check("1 --strict --only bad_flag", &[&line]);
    run.assert(false, &["FAIL command_line::a_bad_flag_gets_one_line"]);
}

#[test]
fn a_command_that_only_starts_the_server_is_refused_and_its_server_is_ended() {
    let note = NamedTempFile::new().unwrap();
    let script = format!(r#""$0" "$@" & echo $! >'{}'; wait"#, note.path().display());
    let run = check("1", &["sh", "-c", &script, &binary("ch01-blocking")]);
    run.assert(false, &["the command is not the server"]);
    await_end(&fs::read_to_string(note.path()).unwrap());
}

#[test]
fn a_command_that_does_not_serve_is_told_what_is_expected() {
    for (command, cause) in [
        (&["./no-such-server"][..], "cannot start ./no-such-server"),
        (&["sh", "-c", "echo hello"], "expected `listening on ADDR`, not \"hello\""),
        (&["sh", "-c", "echo a typo in line 3 >&2"], "a typo in line 3"),
    ] {
        check("1", command).assert(false, &[cause, "must take `--addr 127.0.0.1:0`"]);
    }
    check("1", &[" "]).assert(false, &["the command is empty"]);
    let names = ["nothing with \"splat\" in its name", "lines::a_split_line_is_one_line"];
    check("1 --only split,splat", &["true"]).assert(false, &names);
    check("99", &["true"]).assert(false, &["there is no chapter \"99\""]);
}
