//! A server of Redis's protocol, under redis-benchmark.

use std::net::{SocketAddr, TcpListener};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use harness::{Client, PATIENCE, Process, Program, Server};

use super::contender::{Contender, Entrant};
use super::machine::Cores;
use super::measure::Sample;
use crate::peers::REDIS_BENCHMARK;

pub const CONNECTIONS: u64 = 50;

/// Makes `requests` of `SET` and as many of `GET`. redis-benchmark fails if any reply is an error.
pub fn measure(cores: &Cores, entrant: &Entrant, requests: u64, depth: u64) -> Result<Sample> {
    let (ours, redis);
    let (server, addr): (&Process, _) = if entrant.contender == Contender::Redis {
        redis = start_redis(cores, &entrant.program)?;
        (&redis.0, redis.1)
    } else {
        let program = entrant.server("kv").context("it has no kv server")?;
        ours = Server::await_banner(cores.for_contender(1).run(|| program.spawn())?)?;
        (&ours, ours.addr())
    };
    let flags = format!(
        "-q -t set,get -h 127.0.0.1 -p {} -c {CONNECTIONS} -n {requests} -P {depth}",
        addr.port()
    );
    let load = Program::new(REDIS_BENCHMARK.command).with_args(flags.split(' '));
    let (before, start) = (server.cpu_time()?, Instant::now());
    let mut load = cores.for_load(1).run(|| load.spawn())?;
    ensure!(load.wait(PATIENCE)?.success(), "redis-benchmark said: {}", load.stderr());
    let (cpu, time, total) = (server.cpu_time()? - before, start.elapsed(), 2.0 * requests as f64);

    let stored = Client::connect(addr)?.ask("*2\r\n$3\r\nGET\r\n$16\r\nkey:__rand_int__\r\n")?;
    ensure!(stored == b"$3\r\n", "it answered {}", stored.escape_ascii());
    let (cpu_us, per_second) = (cpu.as_secs_f64() * 1e6 / total, total / time.as_secs_f64());
    Ok([("cpu_us".into(), cpu_us), ("per_second".into(), per_second)].into())
}

/// Redis cannot pick its own port. Its log says when it has got the one that we picked.
fn start_redis(cores: &Cores, program: &Program) -> Result<(Process, SocketAddr)> {
    let addr = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let port = addr.port().to_string();
    let program = program.with_args(["--bind", "127.0.0.1", "--save", "", "--port", &port]);
    let process = cores.for_contender(1).run(|| program.spawn())?;
    while !process.read_line(PATIENCE)?.contains("Ready to accept connections") {}
    Ok((process, addr))
}
