//! The checks for exercise 16n.1.

use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::time::Duration;

use ch16n_waits::process::{Child, Command, Stdio};
use ch16n_waits::{Runtime, sleep, spawn, stats};
use exercise_kit::nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
use exercise_kit::{Result, alone, ensure};

const MOMENT: Duration = Duration::from_millis(20);

/// After the first wait the child has been reaped, and its id is nobody's.
#[test]
fn every_wait_gives_the_status() -> Result<()> {
    run(|| {
        let child = Command::new("sh").args(["-c", "sleep 0.1; exit 3"]).spawn()?;
        let codes = [child.wait()?.code(), child.wait()?.code()];
        ensure!(codes == [Some(3); 2], "two waits gave {codes:?}");
        Ok(())
    })
}

/// Three tasks wait for one child, and a fourth kills it.
#[test]
fn waiters_are_parked_in_the_poller() -> Result<()> {
    run(|| {
        let child = Arc::new(cat()?);
        let waiters = [(); 3].map(|()| child.clone()).map(|child| spawn(move || child.wait()));
        let are_parked = (0..100).any(|_| {
            sleep(MOMENT);
            stats().is_ok_and(|stats| stats.io_waiters == 3 && stats.timers == 0)
        });
        ensure!(are_parked, "they should be parked in the poller: {:?}", stats()?);
        child.kill()?;
        for waiter in waiters {
            let status = waiter.join().unwrap()?;
            ensure!(status.signal() == Some(9), "a waiter got {status}");
        }
        Ok(())
    })
}

/// The process may open nothing more.
#[test]
fn it_does_without_a_descriptor() -> Result<()> {
    run(|| {
        let (child, (soft, hard)) =
            (Command::new("sleep").arg("0.2").spawn()?, getrlimit(RLIMIT_NOFILE)?);
        setrlimit(RLIMIT_NOFILE, 3, hard)?;
        let status = child.wait();
        setrlimit(RLIMIT_NOFILE, soft, hard)?;
        ensure!(status?.success(), "the child failed");
        Ok(())
    })
}

/// A child that runs until its input is closed.
fn cat() -> Result<Child> {
    Ok(Command::new("cat").stdin(Stdio::piped()).spawn()?)
}

fn run(first: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    alone(|| unsafe { Runtime::new().procs(1).run(first) }?)
}
