//! The clients that are connected, so that a server that is stopping can see them out.

use std::collections::BTreeMap;
use std::io;
use std::net::Shutdown;
use std::sync::Arc;
use std::time::Duration;

use crate::runtime::net::TcpStream;
use crate::runtime::sync::{Mutex, WaitGroup, channel};
use crate::runtime::{select, try_spawn};

/// How long a server that is stopping waits for a client that is not reading its replies.
const WRITE_PATIENCE: Duration = Duration::from_secs(2);

/// How long it waits in all: enough for the slowest request, and for its reply.
const GRACE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Clients {
    /// Filed under their addresses in memory, which are unique while they are here.
    streams: Mutex<BTreeMap<usize, Arc<TcpStream>>>,
    unfinished: WaitGroup,
}

/// One client's entry. Dropping it takes the entry out and closes the connection.
pub struct Client {
    stream: Arc<TcpStream>,
    clients: Arc<Clients>,
}

impl Clients {
    pub fn admit(self: &Arc<Clients>, stream: TcpStream) -> Client {
        let client = Client { stream: Arc::new(stream), clients: self.clone() };
        self.unfinished.add(1);
        self.streams.lock().insert(client.key(), client.stream.clone());
        client
    }

    /// Takes no more requests, and waits until those that have arrived are answered.
    pub fn finish(self: Arc<Clients>) -> io::Result<()> {
        for stream in self.streams.lock().values() {
            // To its task this looks like EOF. An error means that the client has gone already.
            // Linux still delivers the bytes that had arrived unread; the BSDs discard them.
            let _ = stream.shutdown(Shutdown::Read);
            stream.set_write_timeout(Some(WRITE_PATIENCE))?;
        }
        // A wait group cannot be a case of `select!`, so a task turns it into a message.
        let (finish, finished) = channel(1);
        try_spawn(move || {
            self.unfinished.wait();
            let _ = finish.send(());
        })?;
        select! {
            recv(finished) -> _ => {},
            timeout(GRACE) => support::warn("not every client was answered", &io::ErrorKind::TimedOut.into()),
        }
        Ok(())
    }
}

impl Client {
    pub fn stream(&self) -> &TcpStream {
        &self.stream
    }

    fn key(&self) -> usize {
        Arc::as_ptr(&self.stream).addr()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.clients.streams.lock().remove(&self.key());
        self.clients.unfinished.done();
    }
}
