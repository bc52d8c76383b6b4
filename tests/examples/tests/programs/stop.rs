//! No client can keep an example from ending.

use std::io::{Read, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use harness::{Client, PATIENCE, Server, Signal};

use crate::{example, http, kv, proxy, websocket};

/// Sends SIGTERM, and has each of the `busy` clients read a little and send a byte until the
/// server has gone.
fn stop(server: &mut Server, busy: &[Client]) -> Result<()> {
    server.signal(Signal::SIGTERM)?;
    busy.iter().try_for_each(|client| client.stream().set_nonblocking(true))?;
    let start = Instant::now();
    while server.status().is_none() {
        assert!(start.elapsed() < PATIENCE, "it is still running");
        for mut stream in busy.iter().map(Client::stream) {
            let _ = stream.read(&mut [0; 4096]);
            let _ = stream.write(b" ");
        }
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

#[test]
fn kv_ends_whatever_its_clients_do() -> Result<()> {
    let mut server = example("kv").with_args(["--timeout", "600000"]).serve()?;
    let [mut slow, mut deaf, mut trickling, mut silent] =
        [(); 4].map(|()| server.connect().unwrap());
    assert_eq!(silent.ask(kv::request(&["SET", "k", &"x".repeat(1 << 20)]))?, b"+OK\r\n");
    assert_eq!(trickling.ask("PING\r\nGET")?, b"+PONG\r\n");
    for client in [&mut slow, &mut deaf] {
        assert_eq!(client.ask("GET k\r\n".repeat(30))?, b"$1048576\r\n");
    }
    stop(&mut server, &[slow, trickling])?;
    assert!(server.wait(PATIENCE)?.success());
    assert_eq!(server.stderr(), "warning: gave up on clients that had not finished after 3s\n");
    Ok(())
}

#[test]
fn kv_sends_its_queued_replies_before_it_ends() -> Result<()> {
    let mut server = example("kv").serve()?;
    let (mut client, value) = (server.connect()?, "x".repeat(1 << 20));
    assert_eq!(client.ask(kv::request(&["SET", "k", &value]))?, b"+OK\r\n");
    assert_eq!(client.ask(format!("PING\r\n{}", "GET k\r\n".repeat(10)))?, b"+PONG\r\n");
    server.signal(Signal::SIGTERM)?;
    assert!(client.read_to_end()? == kv::bulk(&value).repeat(10).as_bytes());
    assert!(server.wait(PATIENCE)?.success());
    Ok(())
}

#[test]
fn the_others_end_with_a_client_in_the_middle_of_a_request() -> Result<()> {
    for (name, request) in [("http", http::GET), ("websocket", websocket::HANDSHAKE)] {
        let mut server = example(name).with_args(["--timeout", "600000"]).serve()?;
        let (_silent, mut trickling) = (server.connect()?, server.connect()?);
        assert!(trickling.ask(request)?.starts_with(b"HTTP/1.1 "));
        trickling.send("G")?;
        stop(&mut server, &[trickling])?;
    }
    let (mut server, near, _far) = proxy::connected()?;
    stop(&mut server, &[near])
}
