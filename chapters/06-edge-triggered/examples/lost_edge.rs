//! An edge-triggered poller says it once. Wait with bytes still unread, and you wait for ever.
//!
//! Compare the third line of output with chapter 5's `level` example.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use ch06_edge_triggered::poller::Poller;

fn main() -> io::Result<()> {
    let (mut socket, mut peer) = UnixStream::pair()?;
    let poller = Poller::new()?;
    let show = |moment: &str| -> io::Result<()> {
        let events = poller.wait(Some(Duration::from_millis(100)))?;
        let readable = events.iter().any(|event| event.readable);
        println!("{moment:<34} {}", if readable { "readable" } else { "not reported" });
        Ok(())
    };

    poller.add(socket.as_fd(), 7)?;
    show("nothing has arrived")?;
    peer.write_all(b"abcd")?;
    show("four bytes have arrived")?;
    socket.read_exact(&mut [0; 2])?;
    show("two are still unread")?;
    peer.write_all(b"e")?;
    show("a fifth has arrived")
}
