//! Starting, watching and ending child processes.

use std::os::unix::process::ExitStatusExt;

use harness::{Build, Catalogue, PATIENCE, Program, Signal};

fn script(text: &str) -> Program {
    Program::new("/bin/sh").with_args(["-c", text])
}

#[test]
fn a_chapter_is_built_started_and_gone_after_drop() {
    let catalogue = Catalogue::find().unwrap();
    let program = Build::like_this_program(catalogue.root()).program("ch01-blocking").unwrap();
    let server = program.serve().unwrap();
    let mut client = server.connect().unwrap();
    client.ping().unwrap();
    drop(server);
    assert_eq!(client.read_to_end().unwrap(), b"");
}

#[test]
fn a_server_that_cannot_start_is_reported_in_its_own_words() {
    let error = script("echo no room >&2; exit 1").serve().unwrap_err();
    assert!(error.to_string().contains("no room"), "{error}");
}

#[test]
fn more_stderr_than_a_pipe_holds_is_all_kept() {
    let mut process = script("seq 100000 >&2").spawn().unwrap();
    assert!(process.wait(PATIENCE).unwrap().success());
    assert_eq!(process.stderr().lines().count(), 100_000);
}

#[test]
fn limits_environment_and_signals_reach_the_child() {
    let program = script("echo $(ulimit -Sn) $(ulimit -Hn) $WORD; exec sleep 60");
    let program = program.with_descriptor_limits(50, 60).with_env("WORD", "hello");
    let mut process = program.spawn().unwrap();
    assert_eq!(process.read_line(PATIENCE).unwrap(), "50 60 hello");
    process.signal(Signal::SIGTERM).unwrap();
    assert_eq!(process.wait(PATIENCE).unwrap().signal(), Some(Signal::SIGTERM as i32));
    assert!(process.signal(Signal::SIGTERM).is_err());
}
