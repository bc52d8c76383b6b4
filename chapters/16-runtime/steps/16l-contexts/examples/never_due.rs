//! An action's task ends once nothing is left that could cancel its context.

use std::io;
use std::time::Duration;

use ch16l_contexts::sync::Context;
use ch16l_contexts::{Runtime, sleep, stats};

fn main() -> io::Result<()> {
    // SAFETY: the tasks use no thread-local, and hold nothing thread-bound while they wait.
    unsafe { Runtime::new().procs(1).run(drop_without_cancelling) }?
}

fn drop_without_cancelling() -> io::Result<()> {
    let server = Context::new();
    let request = server.child();
    let handle = request.on_cancel(|| println!("the action runs"));
    drop(handle);
    count_tasks("without the handle")?;
    drop(request);
    count_tasks("without the request")?;
    drop(server);
    count_tasks("without the server")
}

fn count_tasks(when: &str) -> io::Result<()> {
    sleep(Duration::from_millis(50));
    println!("tasks {when}: {}", stats()?.tasks);
    Ok(())
}
