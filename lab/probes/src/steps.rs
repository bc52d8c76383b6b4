//! One probe for each step. Its `experiment.toml` says how the answer is judged.

use std::alloc::System;
use std::hint::black_box;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, panic, thread};

use anyhow::{Result, bail, ensure};
use scopeguard::defer;
use serde_json::Value;
use stats_alloc::{Region, StatsAlloc};

use crate::runtime::Runtime;
use crate::{figures, library, many};

const MOMENT: Duration = Duration::from_millis(20);

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &stats_alloc::INSTRUMENTED_SYSTEM;

/// A process runs one probe, so they can all use the same counts.
pub static STARTED: Count = Count(AtomicUsize::new(0));
pub static ENDED: Count = Count(AtomicUsize::new(0));

pub fn probe(name: &str) -> Result<fn(Runtime) -> Result<Value>> {
    Ok(match name {
        "relay" => relay,
        "park" => park,
        "outsider" => outsider,
        "readers" => readers,
        "bystander" => bystander,
        "destructors" => destructors,
        "calls" => calls,
        "overflow" => overflow,
        "late" => late,
        "deadlock" => deadlock,
        "who-woke" => who_woke,
        "allocations" => allocations,
        "tickers" => library::tickers,
        "once" => library::once,
        "children" => library::children,
        _ => bail!("there is no probe {name:?}"),
    })
}

/// The threads in use while 200 tasks wait, each for the one before it.
fn relay(runtime: Runtime) -> Result<Value> {
    const TASKS: u32 = 200;
    let Some(waits) = runtime.waits else { return Ok(Value::Null) };
    runtime.ask(2, move || {
        let (start, mut last) = (waits.channel)();
        for _ in 0..TASKS {
            let (send, next) = (waits.channel)();
            let recv = std::mem::replace(&mut last, next);
            runtime.go(move || {
                STARTED.add();
                recv().map(|baton| send(baton + 1));
            })?;
        }
        runtime.sleep_until(|| STARTED.get() == TASKS as usize);
        let threads = figures::threads()?;
        ensure!(start(0) && last() == Some(TASKS), "the baton was dropped");
        Ok(threads.into())
    })
}

/// How many of 40,000 tasks can be left asleep.
fn park(runtime: Runtime) -> Result<Value> {
    const TASKS: usize = 40_000;
    let numbers = |name| -> Vec<usize> {
        let text = fs::read_to_string(format!("/proc/sys/{name}")).unwrap_or_default();
        text.split(|it: char| !it.is_ascii_digit()).map_while(|it| it.parse().ok()).collect()
    };
    // The wall is Linux's limit on mappings, and the way through it came with Linux 6.13.
    if numbers("kernel/osrelease") < vec![6, 13] || numbers("vm/max_map_count") > vec![2 * TASKS] {
        return Ok(Value::Null);
    }
    runtime.ask(1, move || {
        crate::answer(many::park(runtime, TASKS, u64::MAX).map(|mut it| it["started"].take()));
        Ok(Value::Null)
    })
}

/// Whether a plain thread can ask a task something, and wait for the answer.
fn outsider(runtime: Runtime) -> Result<Value> {
    let Some(waits) = runtime.waits else { return Ok(Value::Null) };
    let ((ask, questions), (reply, answers)) = ((waits.channel)(), (waits.channel)());
    thread::spawn(move || {
        runtime.ask(1, move || {
            while let Some(number) = questions() {
                (runtime.sleep)(MOMENT);
                reply(2 * number);
            }
            Ok(())
        })
    });
    Ok((1..=5).all(|number| ask(number) && answers() == Some(2 * number)).into())
}

/// Whether two tasks that wait to read one socket each get a byte, when two bytes come.
fn readers(runtime: Runtime) -> Result<Value> {
    let Some(waits) = runtime.waits else { return Ok(Value::Null) };
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let mut peer = TcpStream::connect(listener.local_addr()?)?;
    runtime.ask(1, move || {
        let read_byte = (waits.adopt)(listener.accept()?.0)?;
        let mut reports = Vec::new();
        for read_byte in [read_byte.clone(), read_byte] {
            let (report, recv) = (waits.channel)();
            runtime.go(move || _ = report(read_byte().is_ok().into()))?;
            reports.push(recv);
            (runtime.sleep)(5 * MOMENT);
        }
        peer.write_all(b"ab")?;
        Ok(reports.iter().all(|recv| recv() == Some(1)).into())
    })
}

/// Whether a task is left out of another's panic, while that one waits in a destructor.
fn bystander(runtime: Runtime) -> Result<Value> {
    let Some(waits) = runtime.waits else { return Ok(Value::Null) };
    runtime.ask(1, move || {
        // A slow unwinding can lose its P to another thread, which hides the fault for that round.
        for round in 1..=10 {
            let (release, wait) = (waits.channel)();
            runtime.go(move || {
                defer! {
                    STARTED.add();
                    wait();
                }
                panic::resume_unwind(Box::new("a panic that prints nothing"));
            })?;
            runtime.sleep_until(|| STARTED.get() == round);
            if is_panicking() {
                return Ok(false.into());
            }
            release(0);
        }
        Ok(true.into())
    })
}

/// Out of line, because it reads a thread-local.
#[inline(never)]
fn is_panicking() -> bool {
    thread::panicking()
}

/// How many of 100 sleeping tasks have had their destructors run when `run` returns.
fn destructors(runtime: Runtime) -> Result<Value> {
    const TASKS: usize = 100;
    runtime.ask(2, move || {
        for _ in 0..TASKS {
            runtime.go(move || {
                defer!(ENDED.add());
                STARTED.add();
                (runtime.sleep)(Duration::from_secs(3600));
            })?;
        }
        runtime.sleep_until(|| STARTED.get() == TASKS);
        Ok(())
    })?;
    Ok(ENDED.get().into())
}

/// The threads in use when 1,000 tasks each want to make a call that does not return.
fn calls(runtime: Runtime) -> Result<Value> {
    const TASKS: usize = 1000;
    static GATE: RwLock<()> = RwLock::new(());
    let Some(waits) = runtime.waits else { return Ok(Value::Null) };
    let closed = GATE.write();
    let call = || {
        STARTED.add();
        drop(GATE.read());
        ENDED.add();
    };
    thread::spawn(move || {
        runtime.ask(8, move || {
            (0..TASKS).try_for_each(|_| runtime.go(move || (waits.blocking)(Box::new(call))))?;
            runtime.sleep_until(|| ENDED.get() == TASKS);
            Ok(())
        })
    });
    let mut seen = 0;
    while seen < TASKS && (seen == 0 || seen != STARTED.get()) {
        seen = STARTED.get();
        thread::sleep(Duration::from_millis(500));
    }
    let threads = figures::threads()?;
    // A runtime does not pass by losing the calls that it had no thread for.
    drop(closed);
    while ENDED.get() < TASKS {
        thread::sleep(MOMENT);
    }
    Ok(threads.into())
}

/// A task calls itself without end.
fn overflow(runtime: Runtime) -> Result<Value> {
    fn descend(depth: u64) -> u64 {
        if black_box(true) { black_box(descend(depth + 1)) + depth } else { depth }
    }
    runtime.ask(1, || Ok(descend(0).into()))
}

/// How many microseconds late a sleep of 200 ends: the median of 201.
fn late(runtime: Runtime) -> Result<Value> {
    const SLEEP: Duration = Duration::from_micros(200);
    runtime.ask(1, move || {
        let mut delays = [(); 201].map(|()| {
            let start = Instant::now();
            (runtime.sleep)(SLEEP);
            (start.elapsed() - SLEEP).as_micros() as u64
        });
        delays.sort();
        Ok(delays[100].into())
    })
}

/// Two tasks each wait to hear from the other first.
fn deadlock(runtime: Runtime) -> Result<Value> {
    let Some(waits) = runtime.waits else { return Ok(Value::Null) };
    runtime.ask(2, move || {
        let ((ping, pinged), (pong, ponged)) = ((waits.channel)(), (waits.channel)());
        runtime.go(move || _ = pinged().map(pong))?;
        Ok(ponged().is_some_and(ping).into())
    })
}

/// Whether the runtime can say, afterwards, that it was the second task that woke the first.
fn who_woke(runtime: Runtime) -> Result<Value> {
    let (Some(waits), Some(account)) = (runtime.waits, runtime.account) else {
        return Ok(Value::Null);
    };
    let account = account(Box::new(move || {
        let (send, recv) = (waits.channel)();
        let second = move || {
            while send(0) {
                (runtime.sleep)(MOMENT);
            }
        };
        runtime.go(second).expect("there is a stack for a second task");
        (0..5).for_each(|_| _ = recv());
    }))?;
    let says_so = |line: &str| line.contains("wake") && line.contains(r#""by":"G2""#);
    Ok(account.lines().any(says_so).into())
}

/// Allocations for one spawn and join, once the runtime is warm.
fn allocations(runtime: Runtime) -> Result<Value> {
    let Some(spawn_and_join) = runtime.spawn_and_join else { return Ok(Value::Null) };
    runtime.ask(1, move || {
        let mut counts = [(); 1001].map(|()| {
            let region = Region::new(ALLOCATOR);
            spawn_and_join();
            let change = region.change();
            change.allocations + change.reallocations
        });
        counts.sort();
        Ok(counts[500].into())
    })
}

/// Nothing else is published through a count, so `Relaxed` is enough.
pub struct Count(AtomicUsize);

impl Count {
    pub fn add(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}
