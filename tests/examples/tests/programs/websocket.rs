use std::net::TcpStream;

use anyhow::{Result, anyhow};
use harness::Server;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Message, WebSocket};

use crate::example;

fn connect(server: &Server) -> Result<WebSocket<TcpStream>> {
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
