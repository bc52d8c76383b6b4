//! A level-triggered poller repeats itself for as long as the socket is ready.
//!
//! That makes reading forgiving, and makes write interest something to switch off again.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use ch05_level_triggered::poller::{Interest, Poller};

fn main() -> io::Result<()> {
    let (mut socket, mut peer) = UnixStream::pair()?;
    let poller = Poller::new()?;
    let show = |moment: &str| -> io::Result<()> {
        println!("{moment:<34} {:?}", poller.wait(Some(Duration::ZERO))?);
        Ok(())
    };

    poller.add(socket.as_fd(), 7, Interest::Read)?;
    show("nothing has arrived")?;
    peer.write_all(b"abcd")?;
    show("four bytes have arrived")?;
    socket.read_exact(&mut [0; 2])?;
    show("two are still unread")?;
    socket.read_exact(&mut [0; 2])?;
    show("all four are read")?;

    poller.modify(socket.as_fd(), 7, Interest::Write)?;
    show("watching for room to write")?;
    show("and again, with nothing to send")
}
