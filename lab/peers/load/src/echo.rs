//! Busy connections: each sends its next message as soon as it has the last one back.

use std::io::{ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use harness::{Figures, PATIENCE};
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

use crate::{connect, message};

struct Client {
    stream: TcpStream,
    serial: u64,
    sent: Instant,
    /// How much of the reply has come.
    received: usize,
}

struct Crowd {
    poll: Poll,
    events: Events,
    clients: Vec<Client>,
    serial: u64,
    in_flight: usize,
    /// How long each reply took.
    waits: Vec<Duration>,
}

pub fn run(port: u16, server: u32, connections: usize, window: Duration) -> Result<()> {
    let mut crowd = Crowd::connect(port, connections)?;
    (0..connections).try_for_each(|index| crowd.send(index))?;
    crowd.keep_busy(window / 4)?;
    crowd.waits.clear();

    let (cpu, start) = (Figures::of(server)?.cpu, Instant::now());
    crowd.keep_busy(window)?;
    let (cpu, elapsed) = (Figures::of(server)?.cpu - cpu, start.elapsed());
    let echoes = crowd.waits.len() as f64;
    // The slowest replies are the ones still to come, and leaving them out would flatter the tail.
    while crowd.in_flight > 0 {
        crowd.collect(false)?;
    }

    crowd.waits.sort();
    let millis = |share: f64| {
        crowd.waits[((crowd.waits.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3
    };
    common::report(&[
        ("cpu_us", cpu.as_secs_f64() * 1e6 / echoes),
        ("cpu_percent", cpu.div_duration_f64(elapsed) * 100.0),
        ("per_second", echoes / elapsed.as_secs_f64()),
        ("p50_ms", millis(0.5)),
        ("p99_ms", millis(0.99)),
        ("max_ms", millis(1.0)),
    ]);
    Ok(())
}

impl Crowd {
    fn connect(port: u16, connections: usize) -> Result<Crowd> {
        let (poll, mut clients) = (Poll::new()?, Vec::new());
        for index in 0..connections {
            let stream = connect(port)?;
            stream.set_nonblocking(true)?;
            let mut stream = TcpStream::from_std(stream);
            poll.registry().register(&mut stream, Token(index), Interest::READABLE)?;
            clients.push(Client { stream, serial: 0, sent: Instant::now(), received: 0 });
        }
        let (events, waits) = (Events::with_capacity(1024), Vec::with_capacity(1 << 20));
        Ok(Crowd { poll, events, clients, serial: 0, in_flight: 0, waits })
    }

    fn keep_busy(&mut self, time: Duration) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < time {
            self.collect(true)?;
        }
        Ok(())
    }

    fn send(&mut self, index: usize) -> Result<()> {
        self.serial += 1;
        self.in_flight += 1;
        let client = &mut self.clients[index];
        (client.serial, client.sent, client.received) = (self.serial, Instant::now(), 0);
        Ok(client.stream.write_all(&message(self.serial))?)
    }

    /// Takes the replies that have come.
    fn collect(&mut self, sends_again: bool) -> Result<()> {
        // Never sleeping, since a server pays for waking its client, and the faster server would
        // find it asleep more often.
        let start = Instant::now();
        self.events.clear();
        while self.events.is_empty() {
            self.poll.poll(&mut self.events, Some(Duration::ZERO))?;
            ensure!(start.elapsed() < PATIENCE, "{} clients got no reply", self.in_flight);
        }
        let ready: Vec<usize> = self.events.iter().map(|event| event.token().0).collect();
        for index in ready {
            if self.clients[index].receive()? {
                self.waits.push(self.clients[index].sent.elapsed());
                self.in_flight -= 1;
                if sends_again {
                    self.send(index)?;
                }
            }
        }
        Ok(())
    }
}

impl Client {
    /// Whether the reply is now whole.
    fn receive(&mut self) -> Result<bool> {
        let (expected, mut buffer) = (message(self.serial), [0; 128]);
        let count = match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
            result => result?,
        };
        ensure!(count > 0, "the server hung up");
        let is_right = expected[self.received..].starts_with(&buffer[..count]);
        ensure!(is_right, "a reply is not what was sent");
        self.received += count;
        Ok(self.received == expected.len())
    }
}
