//! Tries common crates in tasks: the usual way, which is shown, and the right way, which is asserted.
//!
//! `clippy.toml` here is the one that we ship, so each `expect` shows that it flags the usual way.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::Duration;
use std::{io, mem};

use netpoller::{Runtime, scope, sleep, spawn, stats, yield_now};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tracing::{info, info_span};

const MOMENT: Duration = Duration::from_millis(20);

fn main() {
    println!("tracing, span.enter():        {}", first_log_line(in_entered_span));
    let line = first_log_line(with_named_parent);
    println!("tracing, parent: &span:       {line}");
    assert_eq!(line.matches("request").count(), 1);

    println!("rand::rng():                  {} of 100 crossed threads", run(2, crossed_generators));
    let roll = || {
        let mut generator = StdRng::from_os_rng();
        yield_now();
        generator.random_range(1..=6)
    };
    assert!((1..=6).contains(&run(2, roll)));

    for (name, threads) in threads_for_twenty_waiters() {
        println!("{:29} 20 waiters; threads: {threads}", format!("{name}:"));
    }

    let value = run(2, json_through_a_pipe);
    println!("serde_json, from a slow pipe: {value}");
    assert_eq!(value, serde_json::json!([1, 2, 3]));
}

fn run<T: Send>(procs: usize, first: impl FnOnce() -> T + Send) -> T {
    // SAFETY: the usual ways do break the contract, to show what happens. But none of them touches
    // what is tied to a thread from another: the spans are in a `Sync` table, and the generator's
    // handle is forgotten.
    unsafe { Runtime::new().procs(procs).run(first) }.unwrap()
}

#[expect(clippy::disallowed_methods)]
fn in_entered_span(id: u32) {
    let span = info_span!("request", id);
    let _entered = span.enter();
    sleep(MOMENT);
    info!("task {id} woke");
}

fn with_named_parent(id: u32) {
    let span = info_span!(parent: None, "request", id);
    sleep(MOMENT);
    info!(parent: &span, "task {id} woke");
}

fn first_log_line(request: fn(u32)) -> String {
    static LINES: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
    #[expect(clippy::disallowed_methods, reason = "a line is whole before it is written")]
    let lines = || LINES.lock().unwrap();
    let log = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    let _ = log.with_writer(|| tracing_subscriber::fmt::MakeWriter::make_writer(&LINES)).try_init();
    run(1, || scope(|scope| (1..=3).for_each(|id| drop(scope.spawn(move || request(id))))));
    String::from_utf8(mem::take(&mut lines())).unwrap().lines().next().unwrap().into()
}

fn crossed_generators() -> usize {
    let has_crossed = || {
        #[expect(clippy::disallowed_methods)]
        let (generator, owner) = (rand::rng(), this_thread());
        (0..20).for_each(|_| sleep(MOMENT / 10));
        mem::forget(generator);
        this_thread() != owner
    };
    let tasks = Vec::from_iter((0..100).map(|_| spawn(has_crossed)));
    tasks.into_iter().map(|task| usize::from(task.join().unwrap())).sum()
}

#[inline(never)]
#[expect(clippy::disallowed_methods)]
fn this_thread() -> ThreadId {
    thread::current().id()
}

/// A plain thread holds things up, so that no guard of these crosses a switch.
fn threads_for_twenty_waiters() -> [(&'static str, usize); 4] {
    let slowly = || thread::sleep(50 * MOMENT);
    let (once, lock) = (std::sync::OnceLock::new(), parking_lot::Mutex::new(()));
    let (sender, receiver) = crossbeam_channel::bounded::<()>(0);
    let (our_sender, our_receiver) = netpoller::sync::channel::<()>(0);
    #[expect(clippy::disallowed_methods)]
    let (make, hold) = (|| *once.get_or_init(slowly), || lock.lock());
    #[expect(clippy::disallowed_methods)]
    let receive = || _ = receiver.recv();
    [
        ("std's OnceLock", crowd(make, make)),
        ("parking_lot's Mutex", crowd(|| drop((hold(), slowly())), || drop(hold()))),
        ("crossbeam's channel", crowd(|| drop((sender, slowly())), receive)),
        ("our channel", crowd(|| drop((our_sender, slowly())), || _ = our_receiver.recv())),
    ]
}

fn crowd(hold_up: impl FnOnce() + Send, wait: impl Fn() + Sync) -> usize {
    let most_workers = AtomicUsize::new(0);
    let wait_and_count = || {
        wait();
        most_workers.fetch_max(stats().unwrap().workers, Relaxed);
    };
    #[expect(clippy::disallowed_methods, reason = "this is no task")]
    thread::scope(|threads| {
        threads.spawn(hold_up);
        thread::sleep(MOMENT);
        run(1, || scope(|scope| (0..20).for_each(|_| drop(scope.spawn(wait_and_count)))));
    });
    most_workers.into_inner()
}

fn json_through_a_pipe() -> serde_json::Value {
    let (reader, mut writer) = netpoller::io::pipe().unwrap();
    spawn(move || {
        for piece in ["[1,", "2,", "3]"] {
            io::Write::write_all(&mut writer, piece.as_bytes()).unwrap();
            sleep(MOMENT);
        }
    });
    serde_json::from_reader(reader).unwrap()
}
