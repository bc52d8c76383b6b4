//! A client can connect, and even send, before the server has called `accept`.
//!
//! The kernel completes the handshake and keeps the connection in the listener's backlog. That is
//! why this chapter's second client is not refused: it is connected, and nobody is listening yet.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};

fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;

    for name in ["first", "second", "third"] {
        let mut client = TcpStream::connect(listener.local_addr()?)?;
        write!(client, "hello from the {name} client")?;
        println!("the {name} client has connected, written and left");
    }

    println!("only now does the server call accept");
    for stream in listener.incoming().take(3) {
        println!("accepted: {}", io::read_to_string(stream?)?);
    }
    Ok(())
}
