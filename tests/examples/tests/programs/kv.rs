//! What `kv` promises beyond Redis's replies, which `../../redis/` compares with Redis's own.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use harness::{Client, PATIENCE, Server, Signal};
use socket2::{SockAddr, SockAddrStorage, SockRef};

use crate::{example, reset_on_close};

/// A client in `BLPOP`. The reply to the ping before it is sent only as it begins to wait.
fn blocked(server: &Server, key: &str) -> Result<Client> {
    let mut client = server.connect()?;
    client.send(format!("PING\r\nBLPOP {key} 0\r\n"))?;
    client.expect("+PONG\r\n")?;
    Ok(client)
}

pub fn bulk(text: &str) -> String {
    format!("${}\r\n{text}\r\n", text.len())
}

pub fn request(words: &[&str]) -> String {
    format!("*{}\r\n{}", words.len(), String::from_iter(words.iter().map(|word| bulk(word))))
}

fn popped(element: &str) -> String {
    format!("*2\r\n$1\r\nq\r\n${}\r\n{element}\r\n", element.len())
}

/// Linux resets a connection that is connected again, to no address. Elsewhere a FIN goes first.
fn reset_now(client: &Client) -> Result<()> {
    if cfg!(target_os = "linux") {
        let storage = SockAddrStorage::zeroed();
        let length = storage.size_of();
        // SAFETY: all zeros is an address of the family `AF_UNSPEC`, which has no other fields.
        let nowhere = unsafe { SockAddr::new(storage, length) };
        return Ok(SockRef::from(client.stream()).connect(&nowhere)?);
    }
    client.half_close()?;
    reset_on_close(client.stream())
}

#[test]
fn blocked_clients_are_served_in_order() -> Result<()> {
    let server = example("kv").serve()?;
    let (mut first, mut second) = (blocked(&server, "q")?, blocked(&server, "other q q")?);
    assert_eq!(server.connect()?.ask("LPUSH q a b\r\n")?, b":2\r\n");
    first.expect(popped("b"))?;
    Ok(second.expect(popped("a"))?)
}

#[test]
fn a_client_that_leaves_while_blocked_takes_nothing_with_it() -> Result<()> {
    let server = example("kv").serve()?;
    let mut stayer = server.connect()?;
    for round in 0..150 {
        let leaver = blocked(&server, "q")?;
        // Dropping it is not enough. A process that another test is starting has a copy of every
        // descriptor for a moment, and that would keep the connection open.
        match round % 3 {
            0 => leaver.half_close()?,
            1 => reset_now(&leaver)?,
            // Its FIN is hidden behind requests that have not been read.
            _ => {
                leaver.send("PING\r\n".repeat(1000))?;
                leaver.half_close()?;
            }
        }
        drop(leaver);
        stayer.send(format!("LPUSH q {round}\r\nBLPOP q 0\r\n"))?;
        stayer.expect(format!(":1\r\n{}", popped(&round.to_string())))?;
    }
    Ok(())
}

#[test]
fn a_subscriber_that_does_not_read_is_dropped_and_delays_nobody() -> Result<()> {
    let server = example("kv").with_args(["--timeout", "600000"]).serve()?;
    let [mut deaf, mut keen, mut publisher] = [(); 3].map(|()| server.connect().unwrap());
    for client in [&mut deaf, &mut keen] {
        client.send("SUBSCRIBE t\r\n")?;
        client.expect("*3\r\n$9\r\nsubscribe\r\n$1\r\nt\r\n:1\r\n")?;
    }
    let text = format!("$1\r\nt\r\n$1000000\r\n{}\r\n", "x".repeat(1_000_000));
    let mut published = 0;
    while publisher.ask(format!("*3\r\n$7\r\nPUBLISH\r\n{text}"))? == b":2\r\n" {
        keen.expect(format!("*3\r\n$7\r\nmessage\r\n{text}"))?;
        published += 1;
        assert!(published < 100, "it is still subscribed");
    }
    assert!(published >= 32, "it was dropped after {published} MB");
    let last_words = "x\r\n-ERR more than 32 MiB of replies are waiting to be read\r\n";
    assert!(deaf.read_to_end()?.ends_with(last_words.as_bytes()));
    Ok(())
}

#[test]
fn a_bad_request_gets_an_error_and_harms_no_other_client() -> Result<()> {
    let server = example("kv").serve()?;
    for (request, complaint) in [
        ("*1\r\n".repeat(100_000), "expected '$', got '*'"),
        ("*+1\r\n".into(), "invalid multibulk length"),
        ("*1\r\n$04\r\n".into(), "invalid bulk length"),
        ("ECHO \"open\r\n".into(), "unbalanced quotes in request"),
        ("ECHO 'a'b\r\n".into(), "unbalanced quotes in request"),
        ("*99999999999\r\n".into(), "invalid multibulk length"),
        ("*1\r\n$-5\r\n".into(), "invalid bulk length"),
        ("*1\r\n$16777217\r\n".into(), "invalid bulk length"),
        ("*1\r\n$2\r\nPING\r\n".into(), "a string is longer than its length"),
        ("x".repeat(100_000), "too big inline request"),
    ] {
        let mut client = server.connect()?;
        client.send(format!("ping\n{request}"))?;
        let expected = format!("+PONG\r\n-ERR Protocol error: {complaint}\r\n");
        assert_eq!(String::from_utf8(client.read_to_end()?)?, expected);
    }
    Ok(())
}

#[test]
fn a_request_that_is_cut_short_does_nothing() -> Result<()> {
    let server = example("kv").serve()?;
    let mut client = server.connect()?;
    client.send("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$10\r\nhalf")?;
    client.half_close()?;
    assert_eq!(client.read_to_end()?, b"");
    assert_eq!(server.connect()?.ask("  get   k \n")?, b"$-1\r\n");
    Ok(())
}

#[test]
fn a_stop_answers_what_has_arrived_and_exits_cleanly() -> Result<()> {
    let mut server = example("kv").serve()?;
    let (mut idle, mut waiting) = (server.connect()?, blocked(&server, "q")?);
    assert_eq!(idle.ask("PING\r\n")?, b"+PONG\r\n");
    waiting.send("INCR n\r\n")?;
    server.signal(Signal::SIGTERM)?;
    assert_eq!(waiting.read_to_end()?, b"*-1\r\n:1\r\n");
    assert_eq!(idle.read_to_end()?, b"");
    assert!(server.wait(PATIENCE)?.success());
    assert_eq!(server.stderr(), "");
    Ok(())
}

#[test]
fn a_pipeline_that_is_written_before_any_reply_is_read_is_answered() -> Result<()> {
    let server = example("kv").serve()?;
    let mut client = server.connect()?;
    let value = |index: usize| format!("{index:04}").repeat(1000);
    for index in 0..10_000 {
        client.send(request(&["SET", "k", &value(index)]) + "GET k\r\n")?;
    }
    client.half_close()?;
    let expected = (0..10_000).map(|index| format!("+OK\r\n{}", bulk(&value(index))));
    assert!(client.read_to_end()? == String::from_iter(expected).as_bytes());
    Ok(())
}

#[test]
fn a_client_that_leaves_too_much_unread_is_told_so_and_dropped() -> Result<()> {
    let server = example("kv").with_args(["--timeout", "600000"]).serve()?;
    let (mut client, value) = (server.connect()?, "x".repeat(1 << 20));
    client.send(request(&["SET", "k", &value]) + &"INCR n\r\nGET k\r\n".repeat(400))?;
    // More than the kernel holds, so it is sent only if the server still reads.
    client.send(request(&["SET", "late", &value]).repeat(40))?;

    let (replies, reply) = (String::from_utf8(client.read_to_end()?)?, bulk(&value));
    let (mut rest, mut answered) = (replies.strip_prefix("+OK\r\n").unwrap(), 0);
    while let Some(after) = rest.strip_prefix(&format!(":{}\r\n{reply}", answered + 1)) {
        (rest, answered) = (after, answered + 1);
    }
    let complaint = "-ERR more than 256 MiB of replies are waiting to be read\r\n";
    assert!(rest == complaint, "it ends in {rest:.80}");
    assert!(answered >= 256, "it was dropped after {answered} MiB");
    // What was not answered was not done.
    let mut other = server.connect()?;
    other.send("GET n\r\nGET late\r\n")?;
    Ok(other.expect(bulk(&answered.to_string()) + "$-1\r\n")?)
}

#[test]
fn a_blocked_client_that_sends_too_much_is_told_so_and_dropped() -> Result<()> {
    let server = example("kv").serve()?;
    let (mut client, echo) = (blocked(&server, "q")?, request(&["ECHO", &"x".repeat(1 << 20)]));
    (0..257).try_for_each(|_| client.send(&echo))?;
    client.expect("-ERR more than 256 MiB of requests are waiting to be run\r\n")?;
    assert_eq!(client.read_to_end()?, b"");
    Ok(())
}

#[test]
fn only_a_client_that_neither_reads_nor_sends_times_out() -> Result<()> {
    let server = example("kv").with_args(["--timeout", "700"]).serve()?;
    let [mut talker, mut silent, mut publisher] = [(); 3].map(|()| server.connect().unwrap());
    for client in [&mut talker, &mut silent] {
        client.send("SUBSCRIBE t\r\n")?;
        client.expect("*3\r\n$9\r\nsubscribe\r\n$1\r\nt\r\n:1\r\n")?;
    }
    // More than the kernel holds, so both have replies queued.
    let text = "x".repeat(15 << 20);
    publisher.send(request(&["PUBLISH", "t", &text]))?;
    let start = Instant::now();
    while publisher.read_line()? == b":2\r\n" {
        assert!(start.elapsed() < PATIENCE, "the silent one is still there");
        talker.send("PING\r\n")?;
        thread::sleep(Duration::from_millis(10));
        publisher.send("PUBLISH t news\r\n")?;
    }
    talker.send("QUIT\r\n")?;
    let replies = talker.read_to_end()?;
    assert!(replies.len() > text.len() && replies.ends_with(b"+OK\r\n"));
    Ok(())
}

#[test]
fn a_plain_line_may_have_quotes_and_escapes() -> Result<()> {
    let server = example("kv").serve()?;
    let mut client = server.connect()?;
    for (typed, stored) in [
        (r#""hello world""#, "hello world"),
        (r#""\x41\t\"\\\xZ""#, "A\t\"\\xZ"),
        (r"'it\'s \n'", r"it's \n"),
        (r#"a"b c""#, "ab c"),
        ("''", ""),
    ] {
        client.send(format!("SET a {typed}\r\nGET a\r\n"))?;
        client.expect(format!("+OK\r\n{}", bulk(stored)))?;
    }
    Ok(())
}

#[test]
fn a_web_page_cannot_send_commands() -> Result<()> {
    let server = example("kv").serve()?;
    for opening in
        ["POST / HTTP/1.1", "post", "Host: here", "hOST: here", "PUT / HTTP/1.1\r\nHost: here"]
    {
        let mut client = server.connect()?;
        client.send(format!("{opening}\r\n\r\nSET k v\r\n"))?;
        client.half_close()?;
        assert_eq!(client.read_to_end()?, b"", "{opening}");
    }
    assert_eq!(server.connect()?.ask("GET k\r\n")?, b"$-1\r\n");
    Ok(())
}
