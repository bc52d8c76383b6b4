//! A server that Redis's clients can talk to. The book has a page that walks through it.
//!
//! ```text
//! cargo run --release --example kv
//! redis-cli -p 7878 set greeting hello ex 60
//! ```

mod commands;
#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this server has an accept loop of its own, which stops")]
mod common;
mod connection;
mod inline;
mod mailbox;
mod resp;
mod store;
mod topics;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Parser;
use netpoller::net::{TcpListener, TcpStream};
use netpoller::signal::{self, SIGINT, SIGTERM};
use netpoller::sync::{Context, Mutex, Receiver, Semaphore, WaitGroup, channel, tick};
use netpoller::{select, sleep, spawn};

use crate::commands::Session;
use crate::resp::Reply;
use crate::store::Store;
use crate::topics::Topics;

/// It is Redis's default too. A client has two tasks, and a third while it has replies queued, so
/// this keeps `spawn` from failing.
const MAX_CLIENTS: usize = 10_000;
/// How long clients have, after a signal, to take their last replies.
const GRACE: Duration = Duration::from_secs(3);

/// Keeps strings and lists in memory, and passes messages, over Redis's protocol.
#[derive(Parser)]
#[command(name = "kv")]
struct Cli {
    #[command(flatten)]
    flags: common::Flags,
}

/// What every client shares.
#[derive(Default)]
pub struct Server {
    store: Mutex<Store>,
    topics: Mutex<Topics>,
    stop: Context,
}

fn main() -> ExitCode {
    let Cli { flags } = Cli::parse();
    // SAFETY: the tasks read `errno` only out of line, and hold nothing thread-bound while they wait.
    common::report(unsafe { flags.runtime().run(|| run(&flags)) })
}

fn run(flags: &common::Flags) -> io::Result<()> {
    let (server, signals) = (Arc::<Server>::default(), signal::notify(&[SIGINT, SIGTERM])?);
    let (listener, patience) = (flags.listen()?, flags.timeout());
    let its_listener = listener.try_clone()?;
    server.stop.on_cancel(move || drop(its_listener.close()));
    let (its_server, (finish, finished)) = (server.clone(), channel(1));
    spawn(move || {
        serve_all(&its_server, &listener, patience);
        finish.send(())
    });

    keep_house(&server, signals);
    server.stop.cancel();
    if finished.recv_timeout(GRACE).is_err() {
        writeln!(
            io::stderr(),
            "warning: gave up on clients that had not finished after {GRACE:?}"
        )?;
    }
    Ok(())
}

/// Frees the keys that have expired, until a signal comes.
fn keep_house(server: &Server, signals: Receiver<i32>) {
    let ticker = tick(Duration::from_secs(1));
    loop {
        select! {
            recv(ticker) -> _ => server.store.lock().remove_expired(Instant::now()),
            recv(signals) -> _ => return,
        }
    }
}

/// Returns when the server is stopping and the last client has gone.
fn serve_all(server: &Arc<Server>, listener: &TcpListener, patience: Duration) {
    let (clients, seats) = (WaitGroup::new(), Arc::new(Semaphore::new(MAX_CLIENTS)));
    while !server.stop.is_cancelled() {
        let seat = seats.acquire_owned();
        let Ok((stream, _)) = listener.accept() else {
            sleep(common::ACCEPT_PAUSE);
            continue;
        };
        let server = server.clone();
        clients.spawn(move || {
            // An error in here, such as a reset, is the end of one client and not of the server.
            let _ = serve(&server, stream, patience);
            drop(seat);
        });
    }
    clients.wait();
}

fn serve(server: &Server, stream: TcpStream, patience: Duration) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(patience))?;
    let (mut session, mut request) = (Session::new(server, stream), resp::Request::default());
    while !session.has_quit {
        match request.read_from(&mut session.client) {
            Ok(()) => session.execute(&request.words()),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                let complaint = format!("ERR Protocol error: {error}");
                Reply::Error(&complaint).write_to(&mut session.client.output);
                break;
            }
            Err(_) => break,
        }
    }
    session.end()
}
