//! Drives the programs in `examples/` over real sockets. Every wait has the harness's time limit.

mod http;
mod kv;
// When freed memory leaves a process is up to its allocator, and the examples tune only glibc's.
#[cfg(target_env = "gnu")]
mod memory;
mod proxy;
mod stop;
mod websocket;

use std::collections::HashMap;
use std::net::{TcpListener, TcpStream};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use harness::{Build, Catalogue, PATIENCE, Program};

fn example(name: &str) -> Program {
    static BUILT: LazyLock<HashMap<String, Program>> = LazyLock::new(|| {
        let build = Build::like_this_program(Catalogue::find().unwrap().root());
        let mut cargo = build.cargo_in_workspace().unwrap();
        cargo.args(
            ["http", "idioms", "kv", "proxy", "websocket"].map(|name| format!("--example={name}")),
        );
        build.executables(cargo).unwrap()
    });
    BUILT[name].with_args(["--procs", "2"])
}

/// Makes closing the stream a reset.
fn reset_on_close(stream: &TcpStream) -> Result<()> {
    Ok(socket2::SockRef::from(stream).set_linger(Some(Duration::ZERO))?)
}

#[test]
fn a_port_in_use_gets_one_clear_line() -> Result<()> {
    let taken = TcpListener::bind("127.0.0.1:0")?;
    let addr = taken.local_addr()?.to_string();
    for program in [
        example("http"),
        example("kv"),
        example("websocket"),
        example("proxy").with_args(["--to", &addr]),
    ] {
        let mut process = program.with_args(["--addr", &addr]).spawn()?;
        assert!(!process.wait(PATIENCE)?.success());
        let message = process.stderr();
        assert!(message.starts_with("error: cannot listen on") && message.contains(&addr));
        assert_eq!(message.lines().count(), 1);
    }
    Ok(())
}

#[test]
fn each_idiom_does_what_the_book_shows() -> Result<()> {
    let mut process = example("idioms").spawn()?;
    assert!(process.wait(PATIENCE)?.success(), "{}", process.stderr());
    let transcript = include_str!("../../../../book/transcripts/go-idioms.txt");
    let lines = Vec::from_iter(std::iter::from_fn(|| process.read_line(PATIENCE).ok()));
    assert_eq!(lines, Vec::from_iter(transcript.lines().skip(1)));
    Ok(())
}
