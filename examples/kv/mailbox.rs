//! The part of a connection that any task may use, to send the client bytes or to wake its task.
//! Sending never waits for the client. What the kernel has no room for is queued, and a task is
//! started to write it.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Instant;

use netpoller::net::TcpStream;
use netpoller::sync::{Mutex, WaitGroup};
use socket2::SockRef;

/// How much the writer copies out of the queue for each `write`.
const MAX_WRITE: usize = 64 << 10;

pub struct Mailbox {
    pub stream: TcpStream,
    state: Mutex<State>,
    writer: WaitGroup,
}

#[derive(Default)]
struct State {
    /// There is a writer exactly while this is not empty.
    queue: VecDeque<u8>,
    /// Whether the connection is ending, and takes no more bytes and no more rings.
    is_sealed: bool,
    /// Whether the client has sent anything since the writer last timed out. Its task calls `send`
    /// between reads, even with nothing to send.
    is_asking: bool,
}

impl Mailbox {
    pub fn new(stream: TcpStream) -> Arc<Mailbox> {
        Arc::new(Mailbox { stream, state: Mutex::default(), writer: WaitGroup::new() })
    }

    pub fn ring(&self) {
        let state = self.state.lock();
        if !state.is_sealed {
            let _ = self.stream.set_read_deadline(Some(Instant::now()));
        }
    }

    /// For the client's own task. It fails if the mailbox is sealed.
    pub fn send(self: &Arc<Self>, mut bytes: &[u8], limit: usize) -> io::Result<()> {
        let mut state = self.state.lock();
        if state.queue.is_empty() && !state.is_sealed && !bytes.is_empty() {
            bytes = &bytes[self.write_without_waiting(bytes)..];
        }
        state.is_asking = true;
        self.enqueue(&mut state, bytes, limit);
        if state.is_sealed { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    /// For other tasks, which leave all the writing to the writer.
    pub fn post(self: &Arc<Self>, message: &[u8], limit: usize) {
        self.enqueue(&mut self.state.lock(), message, limit);
    }

    fn enqueue(self: &Arc<Self>, state: &mut State, bytes: &[u8], limit: usize) {
        if state.is_sealed || bytes.is_empty() {
            return;
        }
        if state.queue.is_empty() {
            let mailbox = self.clone();
            self.writer.spawn(move || mailbox.write_queue());
        }
        state.queue.extend(bytes);
        if state.queue.len() > limit {
            let why = format!("more than {} MiB of replies are waiting to be read", limit >> 20);
            state.queue.extend(format!("-ERR {why}\r\n").as_bytes());
            let _ = writeln!(io::stderr(), "warning: dropped a client: {why}");
            let _ = self.stream.set_read_deadline(Some(Instant::now()));
            state.is_sealed = true;
        }
    }

    /// The writer's task. It does not hold the lock while it waits for the client.
    fn write_queue(&self) {
        let mut state = self.state.lock();
        while !state.queue.is_empty() {
            let (front, _) = state.queue.as_slices();
            let piece = front[..front.len().min(MAX_WRITE)].to_vec();
            drop(state);
            let written = (&self.stream).write(&piece);
            state = self.state.lock();
            match written {
                Ok(count) => drop(state.queue.drain(..count)),
                // A client that is still sending its pipeline will read when it has finished.
                Err(error) if error.kind() == ErrorKind::TimedOut && state.is_asking => {
                    state.is_asking = false;
                }
                Err(_) => {
                    let _ = self.stream.close();
                    state.is_sealed = true;
                    break;
                }
            }
        }
        // Unlike `clear`, this gives the memory back.
        state.queue = VecDeque::new();
    }

    pub fn seal(self: &Arc<Self>, last_words: &[u8]) {
        let mut state = self.state.lock();
        self.enqueue(&mut state, last_words, usize::MAX);
        state.is_sealed = true;
    }

    pub fn is_sealed(&self) -> bool {
        self.state.lock().is_sealed
    }

    pub fn wait_for_writer(&self) {
        self.writer.wait();
    }

    /// Returns how many bytes the kernel took. If it has an error for us, the writer will meet it
    /// too. It is never inlined, because it reads `errno`.
    #[inline(never)]
    fn write_without_waiting(&self, bytes: &[u8]) -> usize {
        SockRef::from(&self.stream).send(bytes).unwrap_or(0)
    }

    /// Asks the kernel, since the client's own task may not have had a turn yet. It reads `errno`
    /// too.
    #[inline(never)]
    pub fn has_hung_up(&self) -> bool {
        let next = SockRef::from(&self.stream).peek(&mut [MaybeUninit::uninit()]);
        next.map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |count| count == 0)
    }
}
