//! The workloads that are the same on netpoller and on may. Each of those programs has this file as
//! a module, and gives it the names that it imports from `crate`.

use std::io::{self, Read, Write};
use std::time::Instant;

use common::{Job, Stopwatch};

use crate::{JoinHandle, TcpListener, TcpStream, channel, sleep, spawn, yield_now};

pub fn run(job: &Job) -> io::Result<()> {
    match job.workload.as_str() {
        "yield" => job.time_each(yields),
        "spawn" => job.time_each(spawns),
        "channel" => job.time_each(|_, count| round_trips(count)),
        "sleep" => lateness(job.count),
        "fan-out" => fan_out(job.tasks, job.count),
        "echo" => serve(|| {})?,
        "spin" => serve(common::spin)?,
        "unwrapped" => serve(common::block)?,
        _ => common::usage(),
    }
    Ok(())
}

/// Starts a task for each number below `tasks`.
pub fn start<F>(tasks: u64, mut task: impl FnMut(u64) -> F) -> Vec<JoinHandle<u64>>
where
    F: FnOnce() -> u64 + Send + 'static,
{
    (0..tasks).map(|index| spawn(task(index))).collect()
}

/// Waits for the tasks, and adds up their results.
pub fn total(handles: Vec<JoinHandle<u64>>) -> u64 {
    handles.into_iter().map(join).sum()
}

fn join(task: JoinHandle<u64>) -> u64 {
    task.join().unwrap()
}

fn yields(tasks: u64, count: u64) -> u64 {
    let each = count.div_ceil(tasks);
    let yielder = move || {
        (0..each).for_each(|_| yield_now());
        each
    };
    total(start(tasks, |_| yielder))
}

fn spawns(batch: u64, count: u64) -> u64 {
    let (mut done, mut handles) = (0, Vec::new());
    while done < count {
        handles.extend((0..batch).map(|_| spawn(|| 1)));
        done += handles.drain(..).map(join).sum::<u64>();
    }
    done
}

fn round_trips(count: u64) -> u64 {
    let ((ping, pings), (pong, pongs)) = (channel(1), channel(1));
    spawn(move || pings.iter().try_for_each(|number: u64| pong.send(number + 1)));
    (0..count).fold(0, |number, _| {
        ping.send(number).unwrap();
        pongs.recv().unwrap()
    })
}

fn lateness(count: u64) {
    let stopwatch = Stopwatch::start();
    let nap = |_| {
        let start = Instant::now();
        sleep(common::NAP);
        start.elapsed()
    };
    stopwatch.report_naps((0..count).map(nap).collect());
}

pub fn timers(tasks: u64) {
    for index in 0..tasks {
        spawn(move || {
            sleep(common::TIMER_GAP * index as u32);
            loop {
                sleep(common::TIMER_GAP * tasks as u32);
                common::tick();
            }
        });
    }
}

fn fan_out(tasks: u64, rounds: u64) {
    let stopwatch = Stopwatch::start();
    let handles = start(tasks, |_| move || common::crunch(rounds));
    stopwatch.report_fan_out(handles.into_iter().map(join).collect(), rounds);
}

pub fn serve(stall: fn()) -> io::Result<()> {
    let listener = TcpListener::bind(common::ADDR)?;
    common::announce(listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept()?;
        spawn(move || echo(stream, stall));
    }
}

pub fn echo(mut stream: TcpStream, stall: fn()) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut buffer = [0; common::BUFFER];
    while let count @ 1.. = stream.read(&mut buffer)? {
        stream.write_all(&buffer[..count])?;
        if buffer[0] == common::STALL_MARK {
            stall();
        }
    }
    Ok(())
}
