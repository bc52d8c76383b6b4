//! Two ways for a task to go on using the thread-locals of a thread that it has left.
//!
//! Both break the rule of `Task::new`, on purpose. The first goes wrong in every build. The second
//! needs the optimiser's help, so run this with `--release` and without.

use std::cell::Cell;
use std::sync::mpsc;
use std::{io, thread};

use ch10_poller_thread::task::{Task, park};

thread_local! {
    static NAME: Cell<&'static str> = const { Cell::new("first") };
}

fn keeps_a_reference(change_threads: &dyn Fn()) {
    NAME.with(|name| {
        println!("on the {} thread, our reference says {:?}", real_name(), name.get());
        change_threads();
        println!("on the {} thread, our reference says {:?}", real_name(), name.get());
    });
}

fn keeps_nothing(change_threads: &dyn Fn()) {
    // SAFETY: -1 is nobody's descriptor.
    unsafe { libc::close(-1) };
    println!("close(-1): {}", io::Error::last_os_error());
    change_threads();
    // SAFETY: the path is a C string.
    unsafe { libc::chdir(c"".as_ptr()) };
    println!("chdir(\"\"): {}", io::Error::last_os_error());
}

#[inline(never)]
fn real_name() -> &'static str {
    NAME.get()
}

fn main() -> io::Result<()> {
    run_on_two_threads(keeps_a_reference)?;
    run_on_two_threads(keeps_nothing)
}

/// Starts `body` on this thread, and finishes it on another.
fn run_on_two_threads(body: fn(&dyn Fn())) -> io::Result<()> {
    let (queue, parked) = mpsc::channel();
    let change_threads = move || {
        let queue = queue.clone();
        park(move |task| queue.send(task).err().map(|refused| refused.0));
    };
    // SAFETY: the body does carry this thread's addresses to the other. They stay valid, and
    // nobody else uses them, only because this thread waits in `join` until the task has ended.
    unsafe { Task::new(move || body(&change_threads)) }?.run();
    let task = parked.recv().expect("the body parks once");
    let second = thread::spawn(|| {
        NAME.set("second");
        task.run();
    });
    second.join().expect("a task keeps its panics to itself");
    Ok(())
}
