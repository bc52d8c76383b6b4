//! The checks for exercise 16e.3.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use ch16e_shutdown::sync::{Mutex, channel};
use ch16e_shutdown::{Runtime, sleep, spawn};
use exercise_kit::{Result, ensure, watched};

/// Long enough for the others to run until they wait.
const PAUSE: Duration = Duration::from_millis(50);

/// Ten locks each have a holder that never finishes, and a waiter. No waiter may get as far as the value.
#[test]
fn a_waiter_does_not_see_work_that_was_cut_short() -> Result<()> {
    watched(|| {
        let (saved, saves) = mpsc::channel();
        run(|| (0..10).for_each(|_| drop(contended_lock(saved.clone()))))?;
        let count = saves.try_iter().count();
        ensure!(count == 0, "{count} of 10 waiters went on with half-done work");
        Ok(())
    })
}

/// A plain thread queues behind the waiting task. Shutdown stops both tasks, and the thread must be woken.
#[test]
fn a_thread_further_back_still_gets_the_lock() -> Result<()> {
    watched(|| {
        let outsider = run(|| {
            let lock = contended_lock(mpsc::channel().0);
            let outsider = thread::spawn(move || drop(lock.lock()));
            sleep(4 * PAUSE);
            outsider
        })?;
        ensure!(outsider.join().is_ok(), "the thread panicked");
        Ok(())
    })
}

/// Starts a task that holds a lock for ever, and one that waits for it and then reports to `saved`.
fn contended_lock(saved: mpsc::Sender<()>) -> Arc<Mutex<()>> {
    let (lock, (ready, is_ready)) = (Arc::new(Mutex::new(())), channel(1));
    let (holders, waiters) = (lock.clone(), lock.clone());
    spawn(move || {
        let _held = holders.lock();
        let _ = ready.send(());
        sleep(Duration::MAX);
    });
    let _ = is_ready.recv();
    spawn(move || {
        let _held = waiters.lock();
        saved.send(())
    });
    sleep(PAUSE);
    lock
}

fn run<T: Send>(first: impl FnOnce() -> T + Send) -> Result<T> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    Ok(unsafe { Runtime::new().procs(1).run(first) }?)
}
