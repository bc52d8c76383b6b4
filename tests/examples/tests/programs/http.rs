use anyhow::{Context, Result};
use harness::Client;

use crate::{example, reset_on_close};

const GET: &str = "GET / HTTP/1.1\r\nHost: here\r\n\r\n";
const PAGE: &str = "Hello, world!\n";

/// The status, and the length that the body would have.
fn head(client: &mut Client) -> Result<(u16, usize)> {
    let first = String::from_utf8(client.read_line()?)?;
    let status = first.split(' ').nth(1).with_context(|| format!("{first:?}"))?.parse()?;
    let mut length = None;
    loop {
        let line = String::from_utf8(client.read_line()?)?;
        if line.trim().is_empty() {
            return Ok((status, length.context("no Content-Length")?));
        }
        length =
            length.or(line.strip_prefix("Content-Length: ").and_then(|it| it.trim().parse().ok()));
    }
}

fn reply(client: &mut Client) -> Result<(u16, String)> {
    let (status, length) = head(client)?;
    let body = String::from_utf8(client.read_line()?)?;
    assert_eq!(body.len(), length);
    Ok((status, body))
}

#[test]
fn one_connection_serves_split_and_pipelined_requests_in_order() -> Result<()> {
    let server = example("http").serve()?;
    let mut client = server.connect()?;
    GET.bytes().try_for_each(|byte| client.send([byte]))?;
    assert_eq!(reply(&mut client)?, (200, PAGE.into()));

    let missing = GET.replace("GET /", "GET /missing");
    client.send(
        [GET, &missing, &GET.replace("GET", "HEAD"), &GET.replace("GET", "PUT")]
            .concat()
            .repeat(30),
    )?;
    for _ in 0..30 {
        assert_eq!([reply(&mut client)?.0, reply(&mut client)?.0], [200, 404]);
        assert_eq!(head(&mut client)?, (200, PAGE.len()));
        assert_eq!(reply(&mut client)?.0, 405);
    }
    Ok(())
}

#[test]
fn a_last_request_gets_its_answer_and_then_the_end() -> Result<()> {
    let server = example("http").serve()?;
    let with = |headers: &str| format!("GET / HTTP/1.1\r\nHost: here\r\n{headers}\r\n");
    for (request, status) in [
        ("GET / HTTP/1.0\r\n\r\n".to_owned(), 200),
        ("GET /?query HTTP/1.1\nhost: typed by hand\nCONNECTION:  Close \n\n".to_owned(), 200),
        // The body must never be taken for a second request.
        (with(&format!("Content-Length: {}\r\n", GET.len())) + GET, 200),
        ("GET / HTTP/1.1\r\n\r\n".to_owned(), 400),
        ("hello there, server\r\n\r\n".to_owned(), 400),
        (with(&"Header: value\r\n".repeat(64)), 431),
        (with(&format!("Cookie: {}\r\n", "x".repeat(100_000))), 431),
    ] {
        let mut client = server.connect()?;
        client.send(&request)?;
        assert_eq!(reply(&mut client)?.0, status, "{request:.80}");
        assert_eq!(client.read_to_end()?, b"");
    }
    Ok(())
}

#[test]
fn half_a_request_times_out_and_silence_is_dropped() -> Result<()> {
    let server = example("http").with_args(["--timeout", "1000"]).serve()?;
    let mut slow = server.connect()?;
    slow.send(&GET[..10])?;
    let mut silent = server.connect()?;
    assert_eq!(reply(&mut slow)?.0, 408);
    assert_eq!((slow.read_to_end()?, silent.read_to_end()?), (vec![], vec![]));
    Ok(())
}

#[test]
fn resets_end_only_their_own_client() -> Result<()> {
    let server = example("http").with_args(["--timeout", "600000"]).serve()?;
    let mut polite = server.connect()?;
    for count in 0..50 {
        let rude = server.connect()?;
        reset_on_close(rude.stream())?;
        rude.send(GET.repeat(count) + &GET[..10])?;
        drop(rude);
        polite.send(GET)?;
        assert_eq!(reply(&mut polite)?.0, 200);
    }
    Ok(())
}
