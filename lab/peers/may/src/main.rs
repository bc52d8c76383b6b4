//! The workloads on may, which has stackful coroutines as netpoller does.

#[path = "../../stackful.rs"]
mod stackful;

use std::sync::Arc;
use std::{io, thread};

use common::Job;
use may::coroutine::{JoinHandle, sleep, yield_now};
use may::go;
use may::net::{TcpListener, TcpStream};
use may::sync::{Semphore, WaitGroup, spsc};
use may_minihttp::{HttpServer, HttpService, Request, Response};

fn main() -> io::Result<()> {
    let job = Job::from_args();
    may::config().set_workers(job.procs);
    if job.workload == "spawn" {
        // Past its pool, may maps a new stack for every coroutine, so its users size the pool.
        may::config().set_pool_capacity(job.tasks as usize + 1);
    }
    let Job { tasks, count, .. } = job;
    let is_watched = job.workload == "timers";
    let first = go!(move || run(&job));
    if is_watched {
        common::watch_ticks(tasks, count);
    }
    first.join().map_err(|_| io::Error::other("the workload panicked"))?
}

fn run(job: &Job) -> io::Result<()> {
    match job.workload.as_str() {
        "timers" => stackful::timers(job.tasks),
        "parked" => parked(job.tasks),
        "block" => stackful::serve(block_on_another_thread)?,
        "http" => http()?,
        _ => stackful::run(job)?,
    }
    Ok(())
}

fn spawn<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    go!(task)
}

/// may has no bounded channel. With one message in flight, a bound of one would never be met.
fn channel<T>(_capacity: usize) -> (spsc::Sender<T>, spsc::Receiver<T>) {
    spsc::channel()
}

fn parked(tasks: u64) {
    let (started, gate) = (WaitGroup::new(), Arc::new(Semphore::new(0)));
    for _ in 0..tasks {
        let (started, gate) = (started.clone(), gate.clone());
        go!(move || {
            drop(started);
            gate.wait();
        });
    }
    started.wait();
    common::report(&[("tasks", tasks as f64)]);
    sleep(common::LINGER);
}

/// may has no wrapper for a blocking call.
fn block_on_another_thread() {
    let (finish, finished) = spsc::channel();
    thread::spawn(move || {
        common::block();
        finish.send(())
    });
    finished.recv().unwrap();
}

#[derive(Clone)]
struct Page;

impl HttpService for Page {
    fn call(&mut self, request: Request, response: &mut Response) -> io::Result<()> {
        if request.path() == "/" {
            response.header("Content-Type: text/plain; charset=utf-8").body(common::PAGE);
        } else {
            response.status_code(404, "Not Found");
        }
        Ok(())
    }
}

fn http() -> io::Result<()> {
    // may_minihttp does not say which port it got, so we find it a free one.
    let addr = std::net::TcpListener::bind(common::ADDR)?.local_addr()?;
    let server = HttpServer(Page).start(addr)?;
    common::announce(addr);
    server.join().map_err(|_| io::Error::other("the server panicked"))
}
