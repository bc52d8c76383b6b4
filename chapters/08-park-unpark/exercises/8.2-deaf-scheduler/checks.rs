//! The checks for exercise 8.2. Two run tasks on your runtime, and one watches your server.

use std::cell::Cell;
use std::io::{Read, Write};
use std::rc::Rc;

use ch08_park_unpark::net::TcpStream;
use ch08_park_unpark::{run, spawn, yield_now};
use exercise_kit::observe::crowd;
use exercise_kit::{Result, binary, comes_to_rest, ensure, socket_pair, watched};

/// No socket will ever be ready here, so the thread must not sleep in the poller while a task is
/// waiting for its turn.
#[test]
fn tasks_take_turns_with_no_news_from_the_network() -> Result<()> {
    watched(|| {
        Ok(run(|| {
            spawn(|| (0..10).for_each(|_| yield_now()));
            (0..10).for_each(|_| yield_now());
        })?)
    })
}

/// One task is parked on a socket, and its byte has arrived. Another yields over and over, as
/// `sleep` does, so the run queue is never empty.
#[test]
fn a_ready_socket_is_noticed_while_a_task_keeps_yielding() -> Result<()> {
    let (mut peer, socket) = socket_pair()?;
    let check = move || {
        let (window, socket) = (socket.try_clone()?, TcpStream::from_std(socket)?);
        let has_read = Rc::new(Cell::new(false));
        let flag = has_read.clone();
        spawn(move || flag.set((&socket).read(&mut [0]).is_ok()));
        yield_now(); // The reader finds nothing, and parks.

        peer.write_all(b"!")?;
        while window.peek(&mut [0]).is_err() {}
        // Enough for a scheduler that polls only every so many rounds, or milliseconds.
        for _ in 0..200_000 {
            yield_now();
            if has_read.get() {
                break;
            }
        }
        ensure!(has_read.get(), "after 200,000 yields the reader had still not run");
        Ok(())
    };
    watched(|| run(check)?)
}

/// With every task parked, the thread has to sleep in the poller until there is news.
#[test]
fn an_idle_server_sleeps() -> Result<()> {
    binary!(8).serve(|server| {
        let mut clients = crowd(server, 3)?;
        comes_to_rest(server)?;
        Ok(clients[1].ping()?)
    })
}
