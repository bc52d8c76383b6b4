//! What becomes of the other tasks when the first one ends.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, mpsc};

use netpoller::sync::channel;
use netpoller::{blocking, scope, sleep, spawn, yield_now};

use crate::support::*;
use crate::waits::park_on_everything;

#[test]
fn a_task_parked_on_anything_is_unwound_once() {
    for runtime in [in_order(), procs(4), procs(2).always_migrate()] {
        let drops = Count::default();
        let tasks = run(runtime, || park_on_everything(&drops));
        assert_eq!(drops.get(), tasks.len());
        tasks.into_iter().for_each(|task| assert_mentions(message(task.join()), "shut down"));
    }
}

#[test]
fn a_task_that_has_not_started_is_dropped_and_not_run() {
    let (drops, runs) = (Count::default(), Count::default());
    let (witness, its_runs) = (drops.on_drop(), runs.clone());
    let (has_begun, begun) = mpsc::channel();
    run(procs(2), || {
        // Only a task that is spawned during shutdown is certain not to have started before it.
        let (inside, is_inside) = channel(1);
        spawn(move || {
            blocking(|| {
                inside.send(()).unwrap();
                let () = begun.recv().unwrap();
                spawn(move || drop((witness, its_runs.add())));
            })
        });
        let guard = OnDrop(move || has_begun.send(()).unwrap());
        spawn(move || (guard, sleep(HOUR)));
        is_inside.recv().unwrap();
    });
    assert_eq!((drops.get(), runs.get()), (1, 0));
}

#[test]
fn scoped_children_are_unwound_before_their_parent() {
    fn nest(depth: usize, log: &Mutex<Vec<usize>>, ready: &Count) {
        scope(|scope| {
            // Inside the scope, so that only shutdown's own order can keep it from going first.
            let _guard = OnDrop(|| log.lock().unwrap().push(depth));
            if depth < 5 {
                scope.spawn(move || nest(depth + 1, log, ready));
            }
            ready.add();
            sleep(HOUR);
        });
    }
    for _ in 0..20 {
        let (log, ready) = (Arc::new(Mutex::new(Vec::new())), Count::default());
        run(procs(4), || {
            let (its_log, its_ready) = (log.clone(), ready.clone());
            spawn(move || nest(1, &its_log, &its_ready));
            sleep_until(|| ready.get() == 5);
        });
        assert_eq!(*log.lock().unwrap(), [5, 4, 3, 2, 1]);
    }
}

#[test]
fn a_destructor_may_wait_while_shutdown_unwinds_it() {
    let farewell = run(in_order(), || {
        let (stream, peer) = tcp_pair();
        let (sender, farewell) = channel(1);
        parked(move || {
            let _guard = OnDrop(|| {
                sleep(ms(5));
                std::io::Write::write_all(&mut &peer, &[7]).unwrap();
                sender.send(read_byte(&stream).unwrap()).unwrap();
            });
            sleep(HOUR);
        });
        farewell
    });
    assert_eq!(farewell.try_recv(), Ok(7));
}

#[test]
fn a_task_that_is_already_unwinding_is_not_unwound_again() {
    let task = run(procs(2), || {
        let ((sender, receiver), waiting) = (channel::<()>(0), Count::default());
        let its_waiting = waiting.clone();
        spawn(move || (sender, sleep(HOUR)));
        let task = spawn(move || {
            // This wait ends only when shutdown drops the sender.
            let _guard = OnDrop(|| _ = (its_waiting.add(), receiver.recv()));
            panic!("on purpose")
        });
        sleep_until(|| waiting.get() == 1);
        task
    });
    assert_eq!(message(task.join()), "on purpose");
}

#[test]
fn the_first_tasks_panic_carries_on_after_the_shutdown() {
    let drops = Count::default();
    let witness = drops.on_drop();
    let first = || {
        parked(move || (witness, sleep(HOUR)));
        panic!("on purpose")
    };
    assert_eq!(panic_of(|| run(in_order(), first)), "on purpose");
    assert_eq!(drops.get(), 1);
}

#[test]
fn a_task_that_will_not_end_is_leaked_after_a_second_and_never_resumes() {
    let (drops, turns) = (Count::default(), Count::default());
    let (witness, its_turns) = (drops.on_drop(), turns.clone());
    let stubborn = move || {
        let _witness = witness;
        let _ = panic::catch_unwind(AssertUnwindSafe(|| sleep(HOUR)));
        loop {
            its_turns.add();
            sleep(ms(1));
        }
    };
    let (task, elapsed) = timed(|| run(in_order(), || parked(stubborn)));
    assert!(elapsed >= ms(1000));
    assert_mentions(message::<()>(task.join()), "shut down");
    // It may have been in the middle of a turn.
    let turns_at_the_end = turns.get();
    sleep(ms(50));
    assert!((1..=turns_at_the_end + 1).contains(&turns.get()));
    assert_eq!(drops.get(), 0);
}

#[test]
fn a_stuck_child_keeps_the_stack_that_it_borrows_from() {
    let ((release, released), (report, reported)) = (mpsc::channel(), mpsc::channel());
    let (drops, stage) = (Count::default(), Count::default());
    let (witness, its_stage) = (drops.on_drop(), stage.clone());
    run(procs(2), || {
        spawn(move || {
            let (_witness, on_the_stack) = (witness, [7_u8; 10_000]);
            let borrowed = std::hint::black_box(&on_the_stack);
            scope(|scope| {
                scope.spawn(move || {
                    blocking(|| {
                        its_stage.add();
                        let () = released.recv().unwrap();
                        report.send(borrowed.iter().all(|&byte| byte == 7)).unwrap();
                    });
                    its_stage.add();
                });
            });
        });
        sleep_until(|| stage.get() == 1);
    });
    // Had the stack been freed, these would be likely to get its addresses.
    run(procs(1), || join_all((0..100).map(|_| spawn(yield_now))));
    release.send(()).unwrap();
    assert_eq!(reported.recv(), Ok(true));
    sleep(ms(50));
    assert_eq!((stage.get(), drops.get()), (1, 0), "a leaked task ran on");
}

#[test]
fn a_hog_does_not_keep_run_from_returning() {
    let stage = Count::default();
    let its_stage = stage.clone();
    let hog = run(procs(1), || {
        let hog = spawn(move || {
            its_stage.add();
            while its_stage.get() == 1 {
                std::thread::sleep(ms(1));
            }
            yield_now();
            its_stage.add();
        });
        sleep_until(|| stage.get() == 1);
        hog
    });
    stage.add();
    assert_mentions(message(hog.join()), "shut down");
    sleep(ms(50));
    assert_eq!(stage.get(), 2, "a leaked task ran on past a safe point");
}
