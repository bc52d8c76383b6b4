//! The workloads on tokio's work-stealing scheduler, which is what `#[tokio::main]` gives.

mod everyday;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use common::{Job, Stopwatch, short_sleep, shorter_sleep};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::spawn;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{JoinHandle, spawn_blocking, yield_now};
use tokio::time::sleep;

fn main() -> io::Result<()> {
    let job @ Job { procs, tasks, count, .. } = Job::from_args();
    let runtime = &Builder::new_multi_thread().worker_threads(procs).enable_all().build()?;
    let sleepers = |time| move |tasks, count| everyday::sleepers(tasks, count, time);
    match job.workload.as_str() {
        "yield" => job.time_each(on(runtime, yields)),
        "spawn" => job.time_each(on(runtime, spawns)),
        "channel" => job.time_each(on(runtime, |_, count| round_trips(count))),
        "mutex" => job.time_each(on(runtime, everyday::mutex)),
        "pool" => job.time_each(on(runtime, everyday::pool)),
        "sleepers" => job.cpu_each(on(runtime, sleepers(short_sleep))),
        "naps" => job.time_each(on(runtime, sleepers(shorter_sleep))),
        "timeouts" => job.time_each(on(runtime, everyday::timeouts)),
        "tree" => job.time_each(on(runtime, everyday::trees)),
        "pipeline" => job.time_each(on(runtime, everyday::pipeline)),
        "select" => job.time_each(on(runtime, everyday::select_loop)),
        "bursts" => job.cpu_each(on(runtime, everyday::bursts)),
        "requests" => job.time_each(on(runtime, everyday::requests)),
        "connections" => job.time_each(on(runtime, everyday::connections)),
        "files" => job.time_each(on(runtime, everyday::files)),
        "sleep" => run(runtime, lateness(count)),
        "timers" => {
            run(runtime, timers(tasks));
            common::watch_ticks(tasks, count)
        }
        "fan-out" => run(runtime, fan_out(tasks, count)),
        "parked" => run(runtime, parked(tasks)),
        "echo" => run(runtime, serve(Stall::InPlace(|| {})))?,
        "spin" => run(runtime, serve(Stall::InPlace(common::spin)))?,
        "block" => run(runtime, serve(Stall::InPool))?,
        "unwrapped" => run(runtime, serve(Stall::InPlace(common::block)))?,
        "http" => run(runtime, http())?,
        _ => common::usage(),
    }
    Ok(())
}

/// In a task, since `block_on` alone would run it on this thread and make every wake-up cross threads.
fn run<T: Send + 'static>(runtime: &Runtime, work: impl Future<Output = T> + Send + 'static) -> T {
    runtime.block_on(runtime.spawn(work)).unwrap()
}

/// `workload`, as a plain function.
fn on<F>(runtime: &Runtime, workload: impl Fn(u64, u64) -> F) -> impl Fn(u64, u64) -> u64
where
    F: Future<Output = u64> + Send + 'static,
{
    move |tasks, count| run(runtime, workload(tasks, count))
}

/// Starts a task for each number below `tasks`.
fn start<F>(tasks: u64, mut task: impl FnMut(u64) -> F) -> Vec<JoinHandle<u64>>
where
    F: Future<Output = u64> + Send + 'static,
{
    (0..tasks).map(|index| spawn(task(index))).collect()
}

/// Waits for the tasks, and adds up their results.
async fn total(handles: Vec<JoinHandle<u64>>) -> u64 {
    let mut sum = 0;
    for handle in handles {
        sum += handle.await.unwrap();
    }
    sum
}

async fn yields(tasks: u64, count: u64) -> u64 {
    let each = count.div_ceil(tasks);
    total(start(tasks, |_| async move {
        for _ in 0..each {
            yield_now().await;
        }
        each
    }))
    .await
}

async fn spawns(batch: u64, count: u64) -> u64 {
    let (mut done, mut handles) = (0, Vec::new());
    while done < count {
        handles.extend((0..batch).map(|_| spawn(async { 1 })));
        for handle in handles.drain(..) {
            done += handle.await.unwrap();
        }
    }
    done
}

async fn round_trips(count: u64) -> u64 {
    let ((ping, mut pings), (pong, mut pongs)) = (mpsc::channel::<u64>(1), mpsc::channel(1));
    spawn(async move {
        while let Some(number) = pings.recv().await {
            pong.send(number + 1).await.unwrap();
        }
    });
    let mut number = 0;
    for _ in 0..count {
        ping.send(number).await.unwrap();
        number = pongs.recv().await.unwrap();
    }
    number
}

async fn lateness(count: u64) {
    let (stopwatch, mut naps) = (Stopwatch::start(), Vec::new());
    for _ in 0..count {
        let start = Instant::now();
        sleep(common::NAP).await;
        naps.push(start.elapsed());
    }
    stopwatch.report_naps(naps);
}

async fn timers(tasks: u64) {
    for index in 0..tasks {
        spawn(async move {
            sleep(common::TIMER_GAP * index as u32).await;
            loop {
                sleep(common::TIMER_GAP * tasks as u32).await;
                common::tick();
            }
        });
    }
}

async fn fan_out(tasks: u64, rounds: u64) {
    let (stopwatch, mut results) = (Stopwatch::start(), Vec::new());
    for handle in start(tasks, |_| async move { common::crunch(rounds) }) {
        results.push(handle.await.unwrap());
    }
    stopwatch.report_fan_out(results, rounds);
}

async fn parked(tasks: u64) {
    let (started, gate) = (Arc::new(Semaphore::new(0)), Arc::new(Semaphore::new(0)));
    for _ in 0..tasks {
        let (started, gate) = (started.clone(), gate.clone());
        spawn(async move {
            started.add_permits(1);
            drop(gate.acquire().await);
        });
    }
    drop(started.acquire_many(tasks as u32).await);
    common::report(&[("tasks", tasks as f64)]);
    sleep(common::LINGER).await;
}

#[derive(Clone, Copy)]
enum Stall {
    InPlace(fn()),
    InPool,
}

async fn serve(stall: Stall) -> io::Result<()> {
    let listener = TcpListener::bind(common::ADDR).await?;
    common::announce(listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        spawn(echo(stream, stall));
    }
}

async fn echo(mut stream: TcpStream, stall: Stall) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut buffer = [0; common::BUFFER];
    while let count @ 1.. = stream.read(&mut buffer).await? {
        stream.write_all(&buffer[..count]).await?;
        if buffer[0] == common::STALL_MARK {
            match stall {
                Stall::InPlace(work) => work(),
                Stall::InPool => spawn_blocking(common::block).await?,
            }
        }
    }
    Ok(())
}

async fn http() -> io::Result<()> {
    let listener = TcpListener::bind(common::ADDR).await?;
    common::announce(listener.local_addr()?);
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(Duration::from_secs(10));
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        spawn(server.serve_connection(TokioIo::new(stream), service_fn(page)));
    }
}

async fn page(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    let mut response = Response::new(Full::default());
    if request.uri().path() == "/" {
        *response.body_mut() = Full::from(common::PAGE);
        let text = HeaderValue::from_static("text/plain; charset=utf-8");
        response.headers_mut().insert(CONTENT_TYPE, text);
    } else {
        *response.status_mut() = StatusCode::NOT_FOUND;
    }
    Ok(response)
}
