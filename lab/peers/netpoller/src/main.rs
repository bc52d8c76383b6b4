//! The workloads on netpoller. Its HTTP server is the `http` example.

mod everyday;
#[path = "../../stackful.rs"]
mod stackful;

use std::io;

use common::{Job, short_sleep, shorter_sleep};
use netpoller::net::{TcpListener, TcpStream};
use netpoller::sync::{WaitGroup, channel};
use netpoller::{JoinHandle, Runtime, blocking, sleep, spawn, try_spawn, yield_now};

fn main() -> io::Result<()> {
    let job = Job::from_args();
    // SAFETY: the tasks touch no thread-local, and hold nothing thread-bound while they wait.
    unsafe { Runtime::new().procs(job.procs).run(|| run(&job)) }?
}

fn run(job: &Job) -> io::Result<()> {
    match job.workload.as_str() {
        "mutex" => job.time_each(everyday::mutex),
        "pool" => job.time_each(everyday::pool),
        "sleepers" => job.cpu_each(|tasks, count| everyday::sleepers(tasks, count, short_sleep)),
        "naps" => job.time_each(|tasks, count| everyday::sleepers(tasks, count, shorter_sleep)),
        "timeouts" => job.time_each(everyday::timeouts),
        "tree" => job.time_each(everyday::trees),
        "pipeline" => job.time_each(everyday::pipeline),
        "select" => job.time_each(everyday::select_loop),
        "bursts" => job.cpu_each(everyday::bursts),
        "requests" => job.time_each(everyday::requests),
        "connections" => job.time_each(everyday::connections),
        "files" => job.time_each(everyday::files),
        "timers" => {
            stackful::timers(job.tasks);
            blocking(|| common::watch_ticks(job.tasks, job.count))
        }
        "parked" => parked(job.tasks)?,
        "block" => stackful::serve(|| blocking(common::block))?,
        _ => stackful::run(job)?,
    }
    Ok(())
}

fn parked(tasks: u64) -> io::Result<()> {
    let (started, gate) = (WaitGroup::new(), WaitGroup::new());
    started.add(tasks as usize);
    gate.add(1);
    for _ in 0..tasks {
        let (started, gate) = (started.clone(), gate.clone());
        try_spawn(move || {
            started.done();
            gate.wait();
        })?;
    }
    started.wait();
    common::report(&[("tasks", tasks as f64)]);
    sleep(common::LINGER);
    Ok(())
}
