//! `spawn`, `join` and panics.

use std::thread;

use netpoller::sync::channel;
use netpoller::{sleep, spawn, stats, try_spawn, yield_now};

use crate::support::*;

#[test]
fn run_lends_to_the_first_task_and_returns_its_result() {
    let mut words = vec!["borrowed"];
    let length = run(procs(2), || {
        words.push("changed");
        words.len()
    });
    assert_eq!((length, words), (2, vec!["borrowed", "changed"]));
}

#[test]
fn each_of_many_tasks_gives_its_own_result() {
    // Far more than a run queue holds.
    let squares = run(procs(4), || join_all((0..5000_u64).map(|n| spawn(move || n * n))));
    assert!(squares.into_iter().eq((0..5000).map(|n| n * n)));
}

#[test]
fn tasks_spawn_tasks() {
    fn leaves(depth: u32) -> usize {
        if depth == 0 {
            return 1;
        }
        join_all([(); 2].map(|()| spawn(move || leaves(depth - 1)))).iter().sum()
    }
    assert_eq!(run(procs(4), || leaves(10)), 1024);
}

#[test]
fn a_handle_knows_its_task() {
    run(in_order(), || {
        let (sender, receiver) = channel(1);
        let task = try_spawn(move || receiver.recv()).unwrap();
        assert_eq!((task.id(), format!("{task:?}")), (2, "JoinHandle(G2)".to_owned()));
        yield_now();
        assert!(!task.is_finished());
        sender.send(7).unwrap();
        sleep_until(|| task.is_finished());
        assert_eq!(task.join().unwrap(), Ok(7));
    });
}

#[test]
fn a_result_that_nobody_wants_is_dropped_once() {
    run(in_order(), || {
        let drops = Count::default();
        let (early, late) = (drops.on_drop(), drops.on_drop());
        drop(spawn(move || early));
        let finished = spawn(move || late);
        sleep_until(|| stats().unwrap().tasks == 1);
        assert_eq!(drops.get(), 1);
        drop(finished);
        assert_eq!(drops.get(), 2);
    });
}

#[test]
fn a_panic_ends_one_task_and_reaches_its_join() {
    run(in_order(), || {
        let bystander = parked(|| sleep(ms(50)));
        assert_eq!(message(spawn(|| panic!("on purpose")).join()), "on purpose");
        bystander.join().unwrap();
    });
}

#[test]
fn a_panic_in_an_unwanted_results_destructor_ends_nothing_else() {
    run(in_order(), || {
        drop(spawn(|| OnDrop(|| panic!("on purpose"))));
        sleep_until(|| stats().unwrap().tasks == 1);
        assert_eq!(spawn(|| 1).join().unwrap(), 1);
    });
}

#[test]
fn a_destructor_that_waits_during_a_panic_makes_nobody_else_seem_to_panic() {
    #[inline(never)]
    fn is_panicking() -> bool {
        thread::panicking()
    }
    // More of them than `max_threads`, since each keeps its thread.
    run(in_order().max_threads(2), || {
        let (release, released) = channel::<()>(0);
        let waiting = Count::default();
        let tasks = [(); 5].map(|()| {
            let (released, waiting) = (released.clone(), waiting.clone());
            spawn(move || {
                let _guard = OnDrop(|| {
                    let before = this_thread();
                    waiting.add();
                    let _ = released.recv();
                    assert_eq!((this_thread(), is_panicking()), (before, true));
                });
                panic!("on purpose")
            })
        });
        sleep_until(|| waiting.get() == 5);
        assert!(!is_panicking());
        assert!(!spawn(is_panicking).join().unwrap());
        drop(release);
        tasks.into_iter().for_each(|task| assert_eq!(message(task.join()), "on purpose"));
    });
}
