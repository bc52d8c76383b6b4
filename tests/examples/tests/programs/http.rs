use anyhow::{Context, Result};
use harness::Client;

use crate::{example, reset_on_close};

pub const GET: &str = "GET / HTTP/1.1\r\nHost: here\r\n\r\n";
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

pub fn reply(client: &mut Client) -> Result<(u16, String)> {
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
        ("GET /?query HTTP/1.1\nhost:typed-by-hand \nCONNECTION:  Close \n\n".to_owned(), 200),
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
fn every_spelling_that_rfc_9112_allows_is_understood() -> Result<()> {
    let server = example("http").serve()?;
    // One connection, since none of these may end it.
    let mut client = server.connect()?;
    let target = |target: &str| GET.replacen('/', target, 1);
    let host = |host: &str| GET.replace("here", host);
    let with = |header: &str| host(&format!("here\r\n{header}"));
    for (request, status) in [
        (target("http://there/"), 200),
        (target("HTTP://there:80"), 200),
        (target("http://[::1]?a=/b"), 200),
        (target("/?next=http://there/x"), 200),
        (target(&format!("/?{}", "x".repeat(8000))), 200),
        (target("http://there/missing"), 404),
        (target("*").replace("GET", "OPTIONS"), 405),
        (GET.replace("GET", "BREW"), 501),
        (GET.replace("1.1", "1.2"), 200),
        (format!("\r\n{GET}"), 200),
        (host(""), 200),
        (host("[::1]"), 200),
        (host("[::1]:80"), 200),
        (host("\t127.0.0.1:80 "), 200),
        (host("caf%C3%A9.example:"), 200),
        (with("Content-Length: 00"), 200),
        (with("Content-Length: 0, 0\r\ncontent-length: 0"), 200),
    ] {
        client.send(&request)?;
        assert_eq!(reply(&mut client)?.0, status, "{request:.80}");
    }
    Ok(())
}

#[test]
fn what_rfc_9112_forbids_is_refused_and_no_reply_to_head_has_a_body() -> Result<()> {
    let server = example("http").serve()?;
    let target = |target: &str| GET.replacen('/', target, 1);
    let host = |host: &str| GET.replace("here", host);
    let with = |headers: &str| host(&format!("here\r\n{headers}"));
    let length = |text: &str| with(&format!("Content-Length: {text}"));
    let coding = |text: &str| with(&format!("Transfer-Encoding: {text}"));

    let targets =
        ["*", "page", "here:80", "/#part", "http:///", "http://:80/", "http://me@here/", "/a b"];
    let hosts =
        ["a b", "a/b", "me@here", "here:x", "a:1:2", "[::1", "[x]", "%zz", "é", "a\r\nHost: a"];
    let lengths =
        ["", "x", "-1", "+0", "0x0", "1 1", "1, 2", "0\r\nContent-Length: 1", &"9".repeat(30)];
    let codings = ["", "gzip", "chunked, gzip", "chunked, chunked", "chunked\r\nContent-Length: 0"];
    let headers =
        ["Name : value", "Name: value\r\n folded", "Name: a\rb", "Name: a\0b", "no colon"];
    let bad = targets.map(target).into_iter().chain(hosts.map(host)).chain(lengths.map(length));
    let bad = bad.chain(codings.map(coding)).chain(headers.map(with)).chain([
        coding("chunked").replace("1.1", "1.0"),
        with("Host: there").replace("1.1", "1.0"),
        "GET / HTTP/1.1\r\n\r\n".into(),
        GET.replace("HTTP", "http"),
        GET.replace("1.1", "1.x"),
        GET[..20].into(),
    ]);
    for (request, status) in bad.map(|request| (request, 400)).chain([
        (target(&"/".repeat(100_000)), 414),
        (target(&"/".repeat(16_370)), 414),
        (with(&format!("Cookie: {}", "x".repeat(100_000))), 431),
        (coding("gzip, chunked"), 501),
        (GET.replace("1.1", "2.0"), 505),
        // This one is in order, but its body goes unread, so it too ends the connection.
        (coding("Chunked") + "0\r\n\r\n", 200),
    ]) {
        for method in ["GET", "HEAD"] {
            let mut client = server.connect()?;
            client.send(request.replacen("GET", method, 1))?;
            client.half_close()?;
            let (found, length) = head(&mut client)?;
            let expected = (status, if method == "HEAD" { 0 } else { length });
            assert_eq!((found, client.read_to_end()?.len()), expected, "{method}: {request:.80}");
        }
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
