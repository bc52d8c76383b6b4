//! The clients that are connected, so that a server that is stopping can see them out.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::runtime::net::TcpStream;
use crate::runtime::sync::{Mutex, WaitGroup, channel};
use crate::runtime::{select, try_spawn};

/// How long a server that is stopping waits for a client that does not read, or does not hang up.
const PATIENCE: Duration = Duration::from_secs(2);

/// A client that has sent nothing for this long is taken to have nothing more on its way.
const SILENCE: Duration = Duration::from_millis(250);

/// How long the server waits in all: enough for the slowest request, and for its reply.
const GRACE: Duration = Duration::from_secs(15);

/// The most that counts as having arrived. A fast sender refills the socket as we empty it.
const MAX_ARRIVED: u64 = 1 << 20;

#[derive(Default)]
pub struct Clients {
    /// Filed under their addresses in memory, which are unique while they are here.
    connections: Mutex<BTreeMap<usize, Arc<Connection>>>,
    unfinished: WaitGroup,
}

struct Connection {
    stream: TcpStream,
    is_stopping: Mutex<bool>,
    /// From the stop on, the bytes that had arrived unread. Reading the socket takes this lock.
    arrived: Mutex<Option<VecDeque<u8>>>,
}

/// One client's entry. Dropping it takes the entry out and closes the connection.
pub struct Client {
    connection: Arc<Connection>,
    clients: Arc<Clients>,
}

impl Clients {
    pub fn admit(self: &Arc<Clients>, stream: TcpStream) -> Client {
        let connection =
            Connection { stream, is_stopping: Mutex::new(false), arrived: Mutex::new(None) };
        let client = Client { connection: Arc::new(connection), clients: self.clone() };
        self.unfinished.add(1);
        self.connections.lock().insert(client.key(), client.connection.clone());
        client
    }

    /// Takes no more requests, and waits until those that have arrived are answered.
    pub fn finish(self: Arc<Clients>) -> io::Result<()> {
        for connection in self.connections.lock().values() {
            connection.stop()?;
        }
        // A wait group cannot be a case of `select!`, so a task turns it into a message.
        let (finish, finished) = channel(1);
        try_spawn(move || {
            self.unfinished.wait();
            let _ = finish.send(());
        })?;
        select! {
            recv(finished) -> _ => {},
            timeout(GRACE) => support::warn("not every client was answered", &ErrorKind::TimedOut.into()),
        }
        Ok(())
    }
}

impl Connection {
    /// Draws the line between the requests that will be answered and those that come too late.
    fn stop(&self) -> io::Result<()> {
        self.stream.set_write_timeout(Some(PATIENCE))?;
        *self.is_stopping.lock() = true;
        // An idle task is parked in `read`, with the lock. This gets it out.
        self.stream.set_read_deadline(Some(Instant::now()))?;
        self.arrived.lock().get_or_insert_with(|| self.take_arrived());
        Ok(())
    }

    /// Empties the socket. From here on, a read of it gives up where it would have waited.
    fn take_arrived(&self) -> VecDeque<u8> {
        let mut bytes = Vec::new();
        // The usual end is a timeout. Any other error, such as a reset, will also fail the reply.
        let _ = (self.stream.set_read_deadline(None))
            .and_then(|()| self.stream.set_read_timeout(Some(Duration::from_nanos(1))))
            .and_then(|()| (&self.stream).take(MAX_ARRIVED).read_to_end(&mut bytes));
        bytes.into()
    }
}

/// The client's requests: all of them, or those that had arrived when the server began to stop.
impl Read for &Client {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (connection, mut stream) = (&self.connection, &self.connection.stream);
        let mut arrived = connection.arrived.lock();
        if arrived.is_none() {
            match stream.read(buffer) {
                Err(_) if *connection.is_stopping.lock() => {}
                result => return result,
            }
        }
        match arrived.get_or_insert_with(|| connection.take_arrived()).read(buffer)? {
            // Only the client may end its input, or half a line would pass for its last request.
            0 if stream.read(buffer)? > 0 => Err(io::Error::other("the server is stopping")),
            count => Ok(count),
        }
    }
}

impl Write for &Client {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.connection.stream).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Deref for Client {
    type Target = TcpStream;

    fn deref(&self) -> &TcpStream {
        &self.connection.stream
    }
}

impl Client {
    /// Closes the connection. A socket that is closed with bytes unread, or that gets some later,
    /// sends a reset and drops the replies that it has yet to deliver. So a server that is stopping
    /// says that it has finished, and discards what comes until the client has finished too.
    // Inlined, it would put the 8 KiB buffer of `io::copy` on the stack of every idle task.
    #[inline(never)]
    pub fn see_out(self) -> io::Result<()> {
        if *self.connection.is_stopping.lock() {
            let mut stream = &self.connection.stream;
            stream.shutdown(Shutdown::Write)?;
            // The lock keeps `stop` from reading at the same time, and from doing so later.
            self.connection.arrived.lock().get_or_insert_default();
            stream.set_read_timeout(Some(SILENCE))?;
            stream.set_read_deadline(Some(Instant::now() + PATIENCE))?;
            io::copy(&mut stream, &mut io::sink())?;
        }
        Ok(())
    }

    fn key(&self) -> usize {
        Arc::as_ptr(&self.connection).addr()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.clients.connections.lock().remove(&self.key());
        self.clients.unfinished.done();
    }
}
