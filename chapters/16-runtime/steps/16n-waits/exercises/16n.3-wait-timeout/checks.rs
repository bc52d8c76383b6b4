//! The checks for exercise 16n.3.

use std::time::{Duration, Instant};

use ch16n_waits::process::{Child, Command, Stdio};
use ch16n_waits::{Runtime, sleep, spawn, stats};
use exercise_kit::nix::sys::resource::{Resource, getrlimit, setrlimit};
use exercise_kit::{Result, alone, ensure};

const MOMENT: Duration = Duration::from_millis(20);

/// The child outlasts three waits, and is none the worse.
#[test]
fn it_gives_up_and_leaves_nothing_behind() -> Result<()> {
    run(|| {
        let mut child = cat()?;
        let before = stats()?;
        for time in [Duration::ZERO, MOMENT, MOMENT] {
            let start = Instant::now();
            ensure!(child.wait_timeout(time)?.is_none(), "the child has ended");
            ensure!(start.elapsed() >= time, "it gave up early");
        }
        let after = stats()?;
        let is_tidy = (after.tasks, after.sockets) == (before.tasks, before.sockets);
        ensure!(is_tidy, "something was left behind: {before:?} became {after:?}");
        child.stdin = None;
        ensure!(child.wait()?.success(), "the child was killed");
        ensure!(child.wait_timeout(Duration::ZERO)?.is_some(), "it forgot the status");
        Ok(())
    })
}

/// The wait is for an hour, and the child's input is closed as soon as the waiter has parked.
#[test]
fn it_returns_when_the_child_ends() -> Result<()> {
    run(|| {
        let mut child = cat()?;
        let input = child.stdin.take();
        let waiter = spawn(move || child.wait_timeout(Duration::from_secs(3600)));
        let is_parked = (0..100).any(|_| {
            sleep(MOMENT);
            stats().is_ok_and(|stats| stats.io_waiters == 1)
        });
        ensure!(is_parked, "it should be parked in the poller: {:?}", stats()?);
        drop(input);
        let status = waiter.join().unwrap()?;
        ensure!(status.is_some_and(|status| status.success()), "it returned {status:?}");
        Ok(())
    })
}

/// `Duration::MAX` is too long to add to an `Instant`. As elsewhere in the runtime, it means for ever.
#[test]
fn the_longest_time_is_no_limit() -> Result<()> {
    run(|| {
        let mut child = cat()?;
        let input = child.stdin.take();
        spawn(move || {
            sleep(MOMENT);
            drop(input);
        });
        ensure!(child.wait_timeout(Duration::MAX)?.is_some(), "it gave up");
        Ok(())
    })
}

/// The process is out of descriptors, so the poller cannot watch the child. `wait` then looks now and
/// again. That loop needs the limit too.
#[test]
fn it_gives_up_with_no_descriptor_to_be_had() -> Result<()> {
    run(|| {
        let mut child = cat()?;
        let input = child.stdin.take();
        spawn(move || {
            (0..100).for_each(|_| sleep(MOMENT));
            drop(input);
        });
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, 3, hard)?;
        let (start, status) = (Instant::now(), child.wait_timeout(MOMENT));
        setrlimit(Resource::RLIMIT_NOFILE, soft, hard)?;
        ensure!(status?.is_none(), "it waited until the child had ended");
        ensure!(start.elapsed() >= MOMENT, "it gave up early");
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
