//! An idle client does not keep the room that one large message took, and nor does the allocator.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use harness::{Client, PATIENCE, Server};
use tungstenite::Message;

use crate::kv::{bulk, request};
use crate::{example, http, websocket};

const MIB: usize = 1 << 20;

/// Has each client `exchange` a message of about `size` bytes, and then stay. The first is not
/// counted, since the server touches some of its own code and memory for the first time.
fn assert_given_back<C>(
    server: &Server,
    mut clients: Vec<C>,
    size: usize,
    exchange: impl Fn(&mut C) -> Result<()>,
) -> Result<()> {
    exchange(&mut clients[0])?;
    let before = server.figures()?.memory;
    clients[1..].iter_mut().try_for_each(exchange)?;
    assert_memory_falls(server, before, size / 2 * clients.len())
}

/// A buffer is freed a moment after its last bytes have been sent.
fn assert_memory_falls(server: &Server, before: u64, allowed: usize) -> Result<()> {
    let start = Instant::now();
    loop {
        let kept = server.figures()?.memory.saturating_sub(before);
        if kept < allowed as u64 {
            return Ok(());
        }
        assert!(start.elapsed() < PATIENCE, "{kept} bytes are kept, and {allowed} allowed");
        thread::sleep(Duration::from_millis(10));
    }
}

fn serve(name: &str) -> Result<Server> {
    example(name).with_args(["--timeout", "600000"]).serve()
}

fn connect(server: &Server, count: usize) -> io::Result<Vec<Client>> {
    (0..count).map(|_| server.connect()).collect()
}

#[test]
fn kv_after_a_burst_of_large_strings() -> Result<()> {
    let server = serve("kv")?;
    let (mut clients, text) = (connect(&server, 16)?, "x".repeat(2 * MIB));
    let requests = request(&["SET", "k", &text]) + "GET k\r\nDEL k\r\n";
    let (most, rest) = requests.split_at(text.len());
    let replies = format!("+OK\r\n{}:1\r\n", bulk(&text));
    clients[0].send(&requests)?;
    clients[0].expect(&replies)?;
    let before = server.figures()?.memory;
    // So that they all need their room at the same time.
    clients.iter().try_for_each(|client| client.send(most))?;
    for client in &mut clients {
        client.send(rest)?;
        client.expect(&replies)?;
    }
    assert_memory_falls(&server, before, 2 * text.len())
}

#[test]
fn kv_after_many_words() -> Result<()> {
    let server = serve("kv")?;
    let many = request(&[vec!["PING"], vec![""; 20_000]].concat());
    // The server notes where each word is, in 16 bytes.
    assert_given_back(&server, connect(&server, 16)?, 16 * 20_000, |client| {
        client.send(&many)?;
        Ok(client.expect("-ERR wrong number of arguments for 'ping' command\r\n")?)
    })
}

#[test]
fn kv_after_requests_that_piled_up_while_it_was_blocked() -> Result<()> {
    let server = serve("kv")?;
    // More than the kernel holds, so most of it has been read by the time that it is sent.
    let pile = request(&["DEL", &"x".repeat(MIB)]).repeat(8);
    assert_given_back(&server, connect(&server, 8)?, 4 * MIB, |client| {
        client.send(format!("BLPOP q 0\r\n{pile}BLPOP never 0\r\nPING\r\n"))?;
        server.connect()?.ask("LPUSH q a\r\n")?;
        Ok(client.expect(request(&["q", "a"]) + &":0\r\n".repeat(8))?)
    })
}

#[test]
fn websocket_after_a_large_message_whole_or_in_pieces() -> Result<()> {
    let half = vec![7; MIB / 4];
    let whole = websocket::frame(0x82, &half.repeat(2));
    let in_pieces = [websocket::frame(0x02, &half), websocket::frame(0x80, &half)].concat();
    for frames in [whole, in_pieces] {
        let server = serve("websocket")?;
        let clients = (0..24).map(|_| websocket::connect(&server)).collect::<Result<_>>()?;
        assert_given_back(&server, clients, MIB / 2, |client| {
            client.get_mut().write_all(&frames)?;
            assert!(client.read()? == Message::binary(half.repeat(2)));
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn http_after_a_large_head() -> Result<()> {
    let server = serve("http")?;
    let ask = |client: &mut Client, request: &str| {
        client.send(request)?;
        assert_eq!(http::reply(client)?.0, 200);
        Ok(())
    };
    let mut clients = connect(&server, 100)?;
    // A task's stack is about as large as the head, so it must be in use before we count.
    clients.iter_mut().try_for_each(|client| ask(client, http::GET))?;
    let large = http::GET.replacen('/', &format!("/?{}", "x".repeat(16_000)), 1);
    assert_given_back(&server, clients, large.len(), |client| ask(client, &large))
}
