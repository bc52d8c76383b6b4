//! The check for exercise 16f.2.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::Duration;

use ch16f_thread_limits::{REFUSALS, REFUSE_THREADS, Runtime, blocking, scope};
use exercise_kit::{Context, Result, ensure};

/// Sysmon asks every 2 ms, so this is time for thousands of tries.
const PATIENCE: Duration = Duration::from_secs(5);

/// Four blocking calls wait for each other, so they need four threads of the 12 allowed. The OS says no 30 times.
#[test]
fn a_refused_thread_is_asked_for_until_it_comes() -> Result<()> {
    let meet = || {
        REFUSE_THREADS.store(true, Relaxed);
        let all = Barrier::new(4);
        scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| blocking(|| all.wait())))));
    };
    let (ended, has_ended) = mpsc::channel();
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    thread::spawn(move || ended.send(unsafe { Runtime::new().procs(1).max_threads(12).run(meet) }));
    for _ in 0..100 {
        if REFUSALS.load(Relaxed) < 30 {
            thread::sleep(PATIENCE / 100);
        }
    }
    let refusals = REFUSALS.load(Relaxed);
    ensure!(refusals >= 30, "the runtime stopped asking, and the count of refusals is {refusals}");
    REFUSE_THREADS.store(false, Relaxed);
    Ok(has_ended
        .recv_timeout(PATIENCE)
        .context("threads can be had again, but the tasks are still stuck")??)
}
