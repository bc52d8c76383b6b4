//! The checks for exercise 16b.3.

use std::io::{Read, Write};
use std::sync::mpsc;

use ch16b_wakers::net::TcpStream;
use ch16b_wakers::sync::channel;
use ch16b_wakers::{run, runtime_id, spawn};
use exercise_kit::{Result, alone, ensure, others_fall_asleep, socket_pair};

/// A task is parked on a channel, with its whole runtime asleep. A task of another runtime sends.
#[test]
fn a_task_that_a_stranger_wakes_stays_at_home() -> Result<()> {
    alone(|| {
        let (sender, receiver) = channel(1);
        stays_at_home(
            move || _ = receiver.recv(),
            || Ok(on_a_new_runtime(move || sender.send(()))??),
        )
    })
}

/// A task is parked on a socket that another runtime made, and so another runtime's poller hears of the byte.
#[test]
fn a_task_that_reads_a_strangers_socket_stays_at_home() -> Result<()> {
    alone(|| {
        let (near, mut far) = socket_pair()?;
        let stream = on_a_new_runtime(|| TcpStream::from_std(near))??;
        stays_at_home(move || _ = (&stream).read(&mut [0]), || Ok(far.write_all(b"x")?))
    })
}

fn stays_at_home(
    wait: impl FnOnce() + Send + 'static,
    wake: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let (sender, stayed) = mpsc::channel();
    let task = move || {
        let home = runtime_id();
        wait();
        let _ = sender.send(runtime_id() == home);
    };
    on_a_new_runtime(|| spawn(task))?;
    others_fall_asleep()?;
    wake()?;
    ensure!(stayed.recv()?, "the task woke on a worker of another runtime");
    Ok(())
}

/// The runtime goes on after this has returned.
fn on_a_new_runtime<T: Send + 'static>(first: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    Ok(unsafe { run(1, first) }?)
}
