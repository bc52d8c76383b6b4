//! The two ways to get `EAGAIN`: read when nothing has arrived, and write when nothing fits.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};

fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let _silent_client = TcpStream::connect(listener.local_addr()?)?;
    let (mut stream, _) = listener.accept()?;
    stream.set_nonblocking(true)?;

    println!("read from a client that has sent nothing: {:?}", stream.read(&mut [0; 16]));

    let megabyte = vec![0; 1 << 20];
    loop {
        let result = stream.write(&megabyte);
        println!("write {} bytes to a client that never reads: {result:?}", megabyte.len());
        match result {
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
