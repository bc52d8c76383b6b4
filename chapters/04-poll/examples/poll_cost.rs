//! One call to `poll` costs more for every socket that it is asked about, ready or not.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Instant;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

const CALLS: u32 = 1_000;

fn main() -> io::Result<()> {
    // Both ends of each pair are watched, which keeps this under macOS's 256 descriptors.
    let mut idle = Vec::new();
    for count in [2, 20, 200] {
        while idle.len() < count {
            idle.extend(<[UnixStream; 2]>::from(UnixStream::pair()?));
        }
        let mut watched: Vec<PollFd> =
            idle.iter().map(|socket| PollFd::new(socket.as_fd(), PollFlags::POLLIN)).collect();

        let start = Instant::now();
        for _ in 0..CALLS {
            poll(&mut watched, PollTimeout::ZERO)?;
        }
        println!("{count:>3} idle sockets: {:?} a call", start.elapsed() / CALLS);
    }
    Ok(())
}
