//! The check for exercise 16i.3.

use std::thread;
use std::time::Duration;

use ch16i_dumps::sync::{Mutex, WaitGroup};
use ch16i_dumps::{Monitor, Runtime, scope};
use exercise_kit::observe::eventually;
use exercise_kit::{Result, ensure, watched};

/// G1 holds a mutex and waits for a group. G2 and G3 wait for the mutex, and nothing runs.
#[test]
fn only_long_waits_for_a_mutex_are_listed() -> Result<()> {
    let first = || {
        let (monitor, mutex, gate) = (Monitor::current()?, Mutex::new(()), WaitGroup::default());
        gate.add(1);
        let opener = gate.clone();
        let watchdog = thread::spawn(move || {
            let verdict = thread::spawn(move || watch(&monitor)).join();
            opener.done();
            verdict
        });
        scope(|scope| {
            let _held = mutex.lock();
            for _ in 0..2 {
                scope.spawn(|| drop(mutex.lock()));
            }
            gate.wait();
        });
        watchdog.join().flatten().expect("the watchdog panicked")
    };
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { Runtime::new().procs(1).run(first) }?)
}

fn watch(monitor: &Monitor) -> Result<()> {
    eventually("all three were waiting", || {
        let text = monitor.dump();
        Ok(text.contains("2 waiting for a mutex") && text.contains("1 waiting for a wait group"))
    })?;
    thread::sleep(Duration::from_secs(1));
    let stuck = monitor.stuck(Duration::from_millis(900));
    ensure!(stuck == [2, 3], "G2 and G3 have waited for a second, but it gave {stuck:?}");
    let stuck = monitor.stuck(Duration::from_secs(3600));
    ensure!(stuck.is_empty(), "nobody has waited for an hour, but it gave {stuck:?}");
    Ok(())
}
