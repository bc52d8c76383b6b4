//! `ch16-runtime --trace FILE`, and SIGQUIT.

use std::thread;
use std::time::{Duration, Instant};

use harness::{Build, Catalogue, PATIENCE, Program, Signal};

use crate::{events, invariants, load};

fn chapter_16() -> Program {
    Build::like_this_program(Catalogue::find().unwrap().root()).program("ch16-runtime").unwrap()
}

#[test]
fn the_server_writes_a_trace_when_it_stops() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut server = chapter_16().with_args(["--trace".as_ref(), file.path()]).serve().unwrap();
    assert_eq!(server.connect().unwrap().ask("block 5\n").unwrap(), b"block 5\n");
    server.signal(Signal::SIGINT).unwrap();
    assert!(server.wait(PATIENCE).unwrap().success());
    let trace = load(file.path());
    invariants::check(&trace).unwrap();
    // One waits for the signal, and one is the client's.
    let mut blockers: Vec<_> = events(&trace)
        .filter(|(name, _)| *name == "enter blocking")
        .map(|(_, fields)| fields["g"].as_u64())
        .collect();
    blockers.sort();
    assert_eq!(blockers, [Some(2), Some(3)]);
}

#[test]
fn the_server_refuses_a_path_that_it_cannot_write() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = chapter_16().with_args(["--trace".as_ref(), folder.path()]).spawn().unwrap();
    assert!(!server.wait(PATIENCE).unwrap().success());
    assert!(server.read_line(PATIENCE).is_err(), "it announced that it was listening");
    let stderr = server.stderr();
    assert!(stderr.lines().count() == 1 && stderr.contains("cannot write a trace"), "{stderr}");
}

#[test]
fn sigquit_prints_a_dump_and_the_server_goes_on() {
    let server = chapter_16().serve().unwrap();
    let mut clients = [(); 3].map(|()| server.connect().unwrap());
    clients.iter_mut().for_each(|client| client.ping().unwrap());
    // A task can be between its reply and its park, so we ask until all three have got there.
    let deadline = Instant::now() + PATIENCE;
    while !server.stderr().contains("3 waiting for a socket to read") {
        assert!(Instant::now() < deadline, "{}", server.stderr());
        server.signal(Signal::SIGQUIT).unwrap();
        thread::sleep(Duration::from_millis(20));
    }
    clients.iter_mut().for_each(|client| client.ping().unwrap());
}
