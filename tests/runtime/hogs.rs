//! A task that never calls the runtime keeps its thread, and loses its processor.

use std::time::Instant;
use std::{hint, thread};

use netpoller::{JoinHandle, sleep, spawn, stats, yield_now};

use crate::support::*;

/// Starts tasks that repeat `step` until `stop` is counted, and waits until all are running at once.
fn start_hogs(count: usize, stop: &Count, step: fn()) -> Vec<JoinHandle<()>> {
    let running = Count::default();
    let start = |_| {
        let (running, stop) = (running.clone(), stop.clone());
        spawn(move || {
            let thread = this_thread();
            running.add();
            while stop.get() == 0 {
                step();
            }
            assert_eq!(this_thread(), thread, "it was moved outside a call to the runtime");
        })
    };
    let hogs = (0..count).map(start).collect();
    sleep_until(|| running.get() == count);
    hogs
}

#[test]
fn two_processors_answer_requests_beside_eight_hogs() {
    for step in [hint::spin_loop, || thread::sleep(ms(20))] {
        run(procs(2), || {
            let (stream, stop) = (echoed(), Count::default());
            let stopper = stop.on_drop();
            let hogs = start_hogs(8, &stop, step);
            (0..20).for_each(|byte| ping(&stream, byte));
            drop(stopper);
            join_all(hogs);
        });
    }
}

#[test]
fn a_hog_that_calls_the_runtime_again_waits_for_a_processor() {
    // With room for one hog, the second round needs the first to have stopped counting as one.
    run(procs(1).max_threads(3), || {
        let turn = Count::default();
        let its_turn = turn.clone();
        let hog = spawn(move || {
            for round in 0..5 {
                its_turn.add();
                spin_until(|| its_turn.get() == 2 * round + 2);
                yield_now();
            }
        });
        for round in 0..5 {
            sleep_until(|| turn.get() == 2 * round + 1);
            turn.add();
        }
        hog.join().unwrap();
    });
}

#[test]
fn a_hog_can_spawn_and_wake_without_a_processor() {
    run(procs(1), || {
        let (stage, (sender, receiver)) = (Count::default(), netpoller::sync::channel::<()>(0));
        let its_stage = stage.clone();
        let hog = spawn(move || {
            its_stage.add();
            spin_until(|| its_stage.get() == 2);
            // A destructor is no safe point, so this wakes the receiver from a thread with no queue.
            drop(sender);
            spin_until(|| its_stage.get() == 3);
            spawn(|| 7).join().unwrap()
        });
        sleep_until(|| stage.get() == 1);
        stage.add();
        assert!(receiver.recv().is_err());
        stage.add();
        assert_eq!(hog.join().unwrap(), 7);
    });
}

#[test]
fn two_hundred_hogs_use_fewer_than_forty_threads() {
    let workers = run(procs(2), || {
        let started = Count::default();
        let hogs = (0..200).map(|_| {
            let started = started.clone();
            spawn(move || {
                // Long enough for sysmon to take every processor that it is allowed to.
                started.add();
                spin_until(|| started.get() >= 16);
                let began = Instant::now();
                while began.elapsed() < ms(100) {}
            })
        });
        join_all(hogs);
        sleep(ms(1));
        stats().unwrap().workers
    });
    // Sysmon and the caller of `run` are the other two.
    println!("200 hogs on 2 processors: {} threads", workers + 2);
    assert!((16..38).contains(&workers));
}
