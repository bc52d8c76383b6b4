//! `ch16-runtime --trace FILE`, and SIGQUIT.

use std::net::TcpListener;
use std::time::{Duration, Instant};
use std::{fs, thread};

use harness::{Build, Catalogue, PATIENCE, Program, Signal};

use crate::{count, invariants, load};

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
    // The wait for a signal takes no thread, so the client's is the only one.
    assert_eq!(count(&trace, "enter blocking"), 1);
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
fn a_failed_start_or_a_hangup_leaves_the_old_trace_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("trace.json");
    fs::write(&file, "an old trace").unwrap();
    let tracing = chapter_16().with_args(["--trace".as_ref(), file.as_path()]);
    let mut first = tracing.serve().unwrap();

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let mut second = tracing.with_args(["--addr", &address]).spawn().unwrap();
    assert!(!second.wait(PATIENCE).unwrap().success());
    assert!(second.stderr().contains("cannot listen"), "{}", second.stderr());

    // Under `nohup` a hangup is ignored, and the kill then ends the server as abruptly.
    first.signal(Signal::SIGHUP).unwrap();
    let _ = first.signal(Signal::SIGKILL);
    assert!(!first.wait(PATIENCE).unwrap().success());
    assert_eq!(fs::read_to_string(&file).unwrap(), "an old trace");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a draft was left behind");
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
