//! One `read` that has to wait, with as little around it as possible, for watching under `strace`.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};
use std::{net, thread};

use ch14_preemption::net::TcpStream;
use ch14_preemption::run;

fn read_once(mut stream: &TcpStream) -> io::Result<()> {
    let mut buffer = [0; 64];
    let start = Instant::now();
    let count = stream.read(&mut buffer)?;
    println!("{:?} after {:.0?}", String::from_utf8_lossy(&buffer[..count]), start.elapsed());
    Ok(())
}

fn main() -> io::Result<()> {
    let listener = net::TcpListener::bind("127.0.0.1:0")?;
    let mut peer = net::TcpStream::connect(listener.local_addr()?)?;
    let (stream, _) = listener.accept()?;
    thread::Builder::new().name("peer".to_owned()).spawn(move || {
        thread::sleep(Duration::from_millis(300));
        peer.write_all(b"hello")
    })?;
    // SAFETY: the task holds only a socket, a buffer and a time when it parks.
    unsafe { run(1, move || read_once(&TcpStream::from_std(stream)?)) }?
}
