//! Children whose handles were dropped while they were running. Each must still be reaped.
//!
//! That may be on a plain thread, or after the runtime has gone, so it cannot be a task's job. One
//! thread looks at them all, and ends with the last. It needs no descriptor for any of them.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

const SHORTEST_NAP: Duration = Duration::from_millis(1);
const LONGEST_NAP: Duration = Duration::from_millis(100);

static ORPHANS: Mutex<Orphans> = Mutex::new(Orphans { all: Vec::new(), has_thread: false });

struct Orphans {
    all: Vec<Box<dyn FnMut() -> bool + Send>>,
    has_thread: bool,
}

/// Calls `try_to_reap` now and then, until it succeeds.
pub fn adopt(try_to_reap: impl FnMut() -> bool + Send + 'static) {
    let mut orphans = ORPHANS.lock().unwrap();
    orphans.all.push(Box::new(try_to_reap));
    if !orphans.has_thread {
        // If the OS refuses, the next orphan asks again.
        orphans.has_thread = thread::Builder::new().name("reaper".into()).spawn(reap_all).is_ok();
    }
}

fn reap_all() {
    let mut nap = SHORTEST_NAP;
    loop {
        thread::sleep(nap);
        nap = LONGEST_NAP.min(2 * nap);
        let mut orphans = ORPHANS.lock().unwrap();
        orphans.all.retain_mut(|try_to_reap| !try_to_reap());
        if orphans.all.is_empty() {
            *orphans = Orphans { all: Vec::new(), has_thread: false };
            return;
        }
    }
}
