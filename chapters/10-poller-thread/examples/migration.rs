//! One function, one stack, and a different thread after each park.

use std::sync::mpsc;
use std::{io, thread};

use ch10_poller_thread::task::{Task, park};

/// Never inlined, or the compiler could look the thread up once for the whole loop.
#[inline(never)]
fn report(local: &u32) {
    println!("the local at {local:p} is {local}, on {:?}", thread::current().id());
}

fn main() -> io::Result<()> {
    let (queue, runnable) = mpsc::channel();
    let tasks_queue = queue.clone();
    let body = move || {
        let mut count = 0;
        while count < 3 {
            count += 1;
            report(&count);
            let queue = tasks_queue.clone();
            park(move |task| queue.send(task).err().map(|refused| refused.0));
        }
    };
    // SAFETY: the task holds only a counter and a `Sender` when it parks.
    queue.send(unsafe { Task::new(body) }?).unwrap();
    drop(queue);

    for task in runnable {
        thread::spawn(|| task.run()).join().unwrap();
    }
    Ok(())
}
