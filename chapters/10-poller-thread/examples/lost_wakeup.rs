//! News that arrives just before the park, sent to chapter 9's kind of slot and then to ours.
//!
//! In a server the gap is a microsecond wide, and the bug shows once a week. Here we step through
//! the bad order by hand, so it shows every time.

use std::io;
use std::sync::{Arc, Mutex};

use ch10_poller_thread::task::{Task, park};
use ch10_poller_thread::wait_slot::WaitSlot;

fn main() -> io::Result<()> {
    println!("a slot that only holds a task:");
    let slot = Arc::new(Mutex::new(None));
    let (tasks_slot, pollers_slot) = (slot.clone(), slot.clone());
    race(
        move || pollers_slot.lock().unwrap().take(),
        move || park(move |task| tasks_slot.lock().unwrap().replace(task)),
    )?;
    if slot.lock().unwrap().is_some() {
        println!("  the task is parked, and the edge will not come again");
    }

    println!("a slot that also remembers news:");
    let slot = Arc::new(WaitSlot::default());
    let pollers_slot = slot.clone();
    race(move || pollers_slot.notify(), move || slot.wait())
}

fn race(
    notify: impl FnOnce() -> Option<Box<Task>> + Send + 'static,
    wait: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    let body = || {
        println!("  task:   read says EAGAIN");
        println!("  poller: data has arrived; is a task waiting? {}", notify().is_some());
        println!("  task:   parking");
        wait();
        println!("  task:   carrying on, to read again");
    };
    // SAFETY: the task never leaves this thread.
    unsafe { Task::new(body) }?.run();
    Ok(())
}
