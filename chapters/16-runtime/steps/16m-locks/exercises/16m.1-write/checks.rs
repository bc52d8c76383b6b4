//! The checks for exercise 16m.1.

use std::time::Duration;

use ch16m_locks::sync::RwLock;
use ch16m_locks::{Runtime, scope, sleep, spawn, yield_now};
use exercise_kit::{Result, ensure, watched};

const MOMENT: Duration = Duration::from_millis(20);

/// Two readers leave one after the other, and what they read must not change under them.
#[test]
fn a_writer_waits_for_every_reader() -> Result<()> {
    static LOCK: RwLock<u32> = RwLock::new(0);
    run(|| {
        let first = LOCK.read();
        let writer = spawn(|| *LOCK.write() = 1);
        sleep(MOMENT);
        ensure!(*first == 0, "it wrote beside a reader");
        drop(first);
        writer.join().unwrap();

        let (first, second) = (LOCK.read(), LOCK.read());
        let writer = spawn(|| *LOCK.write() = 2);
        sleep(MOMENT);
        drop(first);
        sleep(MOMENT);
        ensure!(*second == 1, "it wrote beside a reader");
        drop(second);
        writer.join().unwrap();
        Ok(())
    })
}

/// A reader that comes while the writer is waiting must see what it writes.
#[test]
fn later_readers_wait_behind_a_writer() -> Result<()> {
    static LOCK: RwLock<u32> = RwLock::new(0);
    run(|| {
        let early = LOCK.read();
        spawn(|| *LOCK.write() = 1);
        door_shuts(&LOCK)?;
        let late = spawn(|| *LOCK.read());
        sleep(MOMENT);
        drop(early);
        ensure!(late.join().unwrap() == 1, "the late reader went first");
        Ok(())
    })
}

/// Each writer gives up its turn between reading the count and writing it.
#[test]
fn writers_take_turns() -> Result<()> {
    run(|| {
        let lock = RwLock::new(0);
        let add = || {
            let mut count = lock.write();
            let seen = *count;
            yield_now();
            *count = seen + 1;
        };
        scope(|scope| (0..100).for_each(|_| drop(scope.spawn(add))));
        let count = lock.into_inner();
        ensure!(count == 100, "100 writers counted to {count}");
        Ok(())
    })
}

/// The reader is outside the runtime, so the writer is still waiting when the runtime ends.
#[test]
fn a_writer_that_is_unwound_opens_the_door() -> Result<()> {
    static LOCK: RwLock<u32> = RwLock::new(0);
    let reader = LOCK.read();
    run(|| {
        spawn(|| *LOCK.write() = 1);
        door_shuts(&LOCK)
    })?;
    drop(reader);
    ensure!(LOCK.try_read().is_some(), "the door is still shut");
    ensure!(LOCK.try_write().is_some(), "the gate is still held");
    Ok(())
}

fn door_shuts(lock: &RwLock<u32>) -> Result<()> {
    let is_shut = |_| {
        sleep(MOMENT);
        lock.try_read().is_none()
    };
    ensure!((0..100).any(is_shut), "readers still walk in, and could starve the writer");
    Ok(())
}

fn run(first: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    let first = || {
        // With a timer pending, a runtime that is stuck sleeps soundly, and is seen to have hung.
        spawn(|| sleep(Duration::from_secs(3600)));
        first()
    };
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(|| unsafe { Runtime::new().procs(2).run(first) }?)
}
