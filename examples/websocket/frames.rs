//! A socket whose reads stop at the end of a frame.
//!
//! tungstenite's buffers grow and never shrink, so the only way to free them is to replace the
//! `WebSocket`. That would lose whatever it had read of the next frame, so we let it read none.

use std::io::{self, BufReader, Cursor, Read, Write};

use netpoller::net::TcpStream;
use tungstenite::protocol::frame::FrameHeader;

use crate::READ_BUFFER;

pub struct FrameByFrame<'a> {
    stream: BufReader<&'a TcpStream>,
    /// As much of the next frame's header as has been read.
    header: Vec<u8>,
    payload_left: u64,
}

impl FrameByFrame<'_> {
    pub fn new(stream: &TcpStream) -> FrameByFrame<'_> {
        let stream = BufReader::with_capacity(READ_BUFFER, stream);
        FrameByFrame { stream, header: Vec::new(), payload_left: 0 }
    }
}

impl Read for FrameByFrame<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.payload_left > 0 {
            let count = self.stream.by_ref().take(self.payload_left).read(buffer)?;
            self.payload_left -= count as u64;
            return Ok(count);
        }
        // Headers differ in length, so we pass on a byte at a time until there is a whole one.
        let count = self.stream.by_ref().take(1).read(buffer)?;
        self.header.extend(&buffer[..count]);
        // The library will find the same error in a bad header, and read no further.
        if let Ok(Some((_, length))) = FrameHeader::parse(&mut Cursor::new(&self.header)) {
            self.header.clear();
            self.payload_left = length;
        }
        Ok(count)
    }
}

impl Write for FrameByFrame<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.get_mut().flush()
    }
}
