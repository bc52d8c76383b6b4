use std::io::Write;
use std::net::TcpStream;

use anyhow::{Result, anyhow};
use harness::Server;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Message, WebSocket};

use crate::example;

pub fn connect(server: &Server) -> Result<WebSocket<TcpStream>> {
    let stream = server.connect()?.stream().try_clone()?;
    let url = format!("ws://{}/", server.addr());
    Ok(tungstenite::client(url, stream).map_err(|error| anyhow!("{error}"))?.0)
}

#[test]
fn many_clients_park_inside_the_library_and_each_gets_its_own_echo() -> Result<()> {
    let server = example("websocket").serve()?;
    let mut clients = (0..50).map(|_| connect(&server)).collect::<Result<Vec<_>>>()?;
    let kinds: [fn(usize) -> Message; 2] = [
        |index| Message::text(format!("héllo {index}")),
        |index| Message::binary(vec![index as u8; 20_000]),
    ];
    for message in kinds {
        clients.iter_mut().enumerate().try_for_each(|(index, it)| it.send(message(index)))?;
        for (index, client) in clients.iter_mut().enumerate().rev() {
            assert_eq!(client.read()?, message(index));
        }
    }
    Ok(())
}

#[test]
fn pings_and_closes_are_answered() -> Result<()> {
    let server = example("websocket").serve()?;
    let mut client = connect(&server)?;
    client.send(Message::Ping("there?".into()))?;
    assert_eq!(client.read()?, Message::Pong("there?".into()));
    client.close(None)?;
    assert!(client.read()?.is_close());
    Ok(())
}

#[test]
fn the_largest_message_is_echoed_and_one_byte_more_is_refused() -> Result<()> {
    let server = example("websocket").serve()?;
    let mut client = connect(&server)?;
    client.send(Message::binary(vec![7; 1 << 20]))?;
    assert_eq!(client.read()?.len(), 1 << 20);
    client.send(Message::binary(vec![7; (1 << 20) + 1]))?;
    assert!(matches!(client.read()?, Message::Close(Some(why)) if why.code == CloseCode::Size));
    Ok(())
}

#[test]
fn plain_http_is_told_what_this_server_speaks() -> Result<()> {
    let server = example("websocket").serve()?;
    let mut client = server.connect()?;
    client.send("GET / HTTP/1.1\r\nHost: here\r\n\r\n")?;
    let reply = String::from_utf8(client.read_to_end()?)?;
    assert!(reply.starts_with("HTTP/1.1 400") && reply.contains("WebSocket"), "{reply}");
    Ok(())
}

pub const HANDSHAKE: &str = "GET / HTTP/1.1\r\nHost: here\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
                         Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

#[test]
fn a_handshake_that_breaks_rfc_6455_gets_one_refusal() -> Result<()> {
    let server = example("websocket").serve()?;
    for (right, wrong, status, ending) in [
        ("Version: 13", "Version: 8", 426, "Sec-WebSocket-Version: 13\r\n\r\n"),
        ("Host: here\r\n", "", 400, "Host header.\n"),
        ("GET", "HEAD", 400, "\r\n\r\n"),
        ("AAAA", "", 400, "WebSocket.\n"),
        ("HTTP/1.1", "HTTP/1.0", 400, "WebSocket.\n"),
    ] {
        let mut client = server.connect()?;
        client.send(HANDSHAKE.replace(right, wrong))?;
        client.half_close()?;
        let reply = String::from_utf8(client.read_to_end()?)?;
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{reply}");
        assert!(reply.ends_with(ending) && reply.matches("HTTP/1.1").count() == 1, "{reply}");
    }
    Ok(())
}

/// A frame with these flags and opcode. Its mask is all zeros, which leaves the payload as it is.
pub fn frame(first_byte: u8, payload: &[u8]) -> Vec<u8> {
    let length = match payload.len() {
        short @ ..126 => vec![0x80 | short as u8],
        long => [&[0x80 | 127][..], &(long as u64).to_be_bytes()].concat(),
    };
    [&[first_byte][..], &length, &[0; 4], payload].concat()
}

#[test]
fn a_frame_that_breaks_rfc_6455_gets_the_right_close_code() -> Result<()> {
    let server = example("websocket").serve()?;
    let long_ping = [&[0x89, 0x80 | 126, 0, 126][..], &[0; 4 + 126]].concat();
    for (fault, bytes, code) in [
        ("no mask", vec![0x81, 1, b'a'], CloseCode::Protocol),
        ("a reserved bit", frame(0xc1, b"a"), CloseCode::Protocol),
        ("a reserved opcode", frame(0x83, b""), CloseCode::Protocol),
        ("a ping in pieces", frame(0x09, b""), CloseCode::Protocol),
        ("a long ping", long_ping, CloseCode::Protocol),
        ("an end with no start", frame(0x80, b"a"), CloseCode::Protocol),
        ("two starts", frame(0x01, b"a").repeat(2), CloseCode::Protocol),
        ("half a close code", frame(0x88, &[3]), CloseCode::Protocol),
        ("a reserved close code", frame(0x88, &1005_u16.to_be_bytes()), CloseCode::Protocol),
        ("text that is not UTF-8", frame(0x81, b"\xff"), CloseCode::Invalid),
        ("a reason that is not UTF-8", frame(0x88, b"\x03\xe8\xff"), CloseCode::Invalid),
    ] {
        let mut client = connect(&server)?;
        client.get_mut().write_all(&bytes)?;
        let reply = client.read()?;
        assert!(
            matches!(&reply, Message::Close(Some(why)) if why.code == code),
            "{fault}: {reply:?}"
        );
    }
    Ok(())
}

#[test]
fn a_message_may_be_cut_inside_a_character_and_around_a_ping() -> Result<()> {
    let server = example("websocket").serve()?;
    let mut client = connect(&server)?;
    client
        .get_mut()
        .write_all(&[frame(0x01, b"\xc3"), frame(0x89, b"?"), frame(0x80, b"\xa9")].concat())?;
    assert_eq!([client.read()?, client.read()?], [Message::Pong("?".into()), Message::text("é")]);
    Ok(())
}

#[test]
fn what_comes_right_behind_a_large_message_is_not_lost() -> Result<()> {
    let server = example("websocket").serve()?;
    let mut client = connect(&server)?;
    let large = vec![7; 10_000];
    let in_pieces = [frame(0x02, &large), frame(0x89, b"?"), frame(0x80, b"")].concat();
    client.get_mut().write_all(&[frame(0x82, &large), in_pieces, frame(0x81, b"a")].concat())?;
    let large = Message::binary(large);
    for expected in [large.clone(), Message::Pong("?".into()), large, Message::text("a")] {
        assert_eq!(client.read()?, expected);
    }
    Ok(())
}
