//! Shutdown unwinds a hundred tasks whose destructors wait. How many threads does that take?

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

use ch16e_shutdown::{Runtime, sleep, spawn};

/// The thread on which each destructor has finished.
static FINISHED: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

struct SlowToDrop;

impl Drop for SlowToDrop {
    fn drop(&mut self) {
        sleep(Duration::from_millis(300));
        FINISHED.lock().unwrap().push(thread::current().id());
    }
}

fn main() -> io::Result<()> {
    // SAFETY: only a destructor uses a thread-local, and a task that is unwinding does not move.
    unsafe { Runtime::new().procs(1).run(leave_tasks_asleep) }?;
    let finished = FINISHED.lock().unwrap();
    let threads: HashSet<_> = finished.iter().collect();
    println!("{} destructors ran, on {} threads", finished.len(), threads.len());
    Ok(())
}

fn leave_tasks_asleep() {
    for _ in 0..100 {
        spawn(|| {
            let _value = SlowToDrop;
            sleep(Duration::from_secs(3600));
        });
    }
    sleep(Duration::from_millis(200));
}
