//! A task that takes its buffer only once there is something to read, beside one that keeps its own.

// On the model, the runtime looks to the program for `kqueue` and `kevent`.
#[cfg(kqueue_model)]
extern crate kqueue_model as _;

use std::io::{self, Read, Write};

use netpoller::net::{TcpListener, TcpStream};
use netpoller::sync::Mutex;
use netpoller::{Runtime, scope};

const CLIENTS: usize = 100;
const BUFFER: usize = 16 * 1024;

/// The buffers that nobody is using.
#[derive(Default)]
struct Pool(Mutex<Vec<Vec<u8>>>);

impl Pool {
    fn lend<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        let spare = self.0.lock().pop();
        let mut buffer = spare.unwrap_or_else(|| vec![0; BUFFER]);
        let result = work(&mut buffer);
        self.0.lock().push(buffer);
        result
    }
}

fn echo_early(mut stream: &TcpStream, pool: &Pool) -> io::Result<()> {
    pool.lend(|buffer| {
        loop {
            match stream.read(buffer)? {
                0 => return Ok(()),
                count => stream.write_all(&buffer[..count])?,
            }
        }
    })
}

fn echo_late(mut stream: &TcpStream, pool: &Pool) -> io::Result<()> {
    // An idle task is parked here, with a buffer of one byte.
    while stream.peek(&mut [0])? > 0 {
        pool.lend(|buffer| {
            let count = stream.read(buffer)?;
            stream.write_all(&buffer[..count])
        })?;
    }
    Ok(())
}

/// The clients speak one after another, and all stay until the last has had its echo.
fn buffers_made(echo: fn(&TcpStream, &Pool) -> io::Result<()>) -> io::Result<usize> {
    let (listener, pool) = (TcpListener::bind("127.0.0.1:0")?, &Pool::default());
    scope(|scope| -> io::Result<()> {
        let mut clients = Vec::new();
        for _ in 0..CLIENTS {
            let mut client = TcpStream::connect(listener.local_addr()?)?;
            let (stream, _) = listener.accept()?;
            scope.spawn(move || echo(&stream, pool));
            let mut reply = [0; 5];
            client.write_all(b"hello")?;
            client.read_exact(&mut reply)?;
            assert_eq!(&reply, b"hello");
            clients.push(client);
        }
        Ok(())
    })?;
    // Every task has ended, so every buffer is back.
    Ok(pool.0.lock().len())
}

fn compare() -> io::Result<()> {
    println!("buffers made for {CLIENTS} clients");
    println!("  echo_early: {}", buffers_made(echo_early)?);
    println!("  echo_late:  {}", buffers_made(echo_late)?);
    Ok(())
}

fn main() -> io::Result<()> {
    // SAFETY: the tasks use no thread-local, and hold nothing thread-bound while they wait.
    unsafe { Runtime::new().procs(1).run(compare) }?
}
