//! The checks for exercise 14.2. They read from a socket whose peer has gone, which never has to wait.

use std::io::Read;
use std::sync::mpsc;
use std::time::Duration;

use ch14_preemption::net::TcpStream;
use ch14_preemption::{run, spawn, yield_now};
use exercise_kit::{Result, alone, cpu_time, ensure, socket_pair, with_no_room_for_hogs};

/// A hundred time slices.
const PLENTY: Duration = Duration::from_secs(1);

/// Sysmon has all the hogs that it allows, so it can only ask the reader to yield. Another task is queued.
#[test]
fn a_task_whose_socket_is_always_ready_gives_way() -> Result<()> {
    on_a_ready_socket(|mut socket| {
        let (sender, has_run) = mpsc::channel();
        spawn(move || _ = sender.send(()));
        let start = cpu_time();
        while has_run.try_recv().is_err() {
            let _ = socket.read(&mut [0])?;
            ensure!(cpu_time() - start < PLENTY, "after {PLENTY:?}, the other had still not run");
        }
        Ok(())
    })
}

/// A switch for every call would be fair, and would make every call dearer.
#[test]
fn a_call_that_need_not_wait_keeps_its_turn() -> Result<()> {
    on_a_ready_socket(|mut socket| {
        let keeps_its_turn = |_| {
            let (sender, has_run) = mpsc::channel();
            spawn(move || _ = sender.send(()));
            let was_first = socket.read(&mut [0]).is_ok() && has_run.try_recv().is_err();
            yield_now();
            was_first
        };
        ensure!((0..100).any(keeps_its_turn), "every one of 100 reads let another task go first");
        Ok(())
    })
}

fn on_a_ready_socket(check: fn(&TcpStream) -> Result<()>) -> Result<()> {
    let (peer, mut socket) = socket_pair()?;
    drop(peer);
    ensure!(socket.read(&mut [0])? == 0, "the peer sent something");
    let first = move || {
        let socket = TcpStream::from_std(socket)?;
        with_no_room_for_hogs(spawn, yield_now, || check(&socket))
    };
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    alone(move || unsafe { run(1, first) }?)
}
