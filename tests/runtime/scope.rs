//! Tasks that borrow.

use netpoller::{scope, sleep};

use crate::support::*;

#[test]
fn it_waits_for_children_and_for_those_that_they_spawn() {
    let (mut child, mut grandchild) = (0, 0);
    run(procs(2), || {
        scope(|scope| {
            scope.spawn(|| {
                scope.spawn(|| {
                    sleep(ms(10));
                    grandchild = 2;
                });
                child = 1;
            });
        });
        assert_eq!((child, grandchild), (1, 2));
    });
}

#[test]
fn a_result_may_borrow_too() {
    run(in_order(), || {
        let text = String::from("left right");
        let word = scope(|scope| {
            let task = scope.try_spawn(|| &text[5..]).unwrap();
            assert_eq!(format!("{scope:?} {task:?}"), "Scope(G1) ScopedJoinHandle(G2)");
            assert!(!task.is_finished());
            sleep_until(|| task.is_finished());
            task.join().unwrap()
        });
        assert_eq!(word, "right");
    });
}

#[test]
fn a_result_that_nobody_joins_is_dropped_before_the_scope_ends() {
    run(procs(2), || {
        let drops = Count::default();
        scope(|scope| {
            scope.spawn(|| {
                OnDrop(|| {
                    sleep(ms(10));
                    drops.add();
                })
            });
        });
        assert_eq!(drops.get(), 1);
    });
}

#[test]
fn a_panic_in_the_body_still_waits_for_the_children() {
    run(in_order(), || {
        let ended = Count::default();
        let panic = panic_of(|| {
            scope(|scope| {
                scope.spawn(|| (sleep(ms(10)), ended.add()));
                panic!("on purpose")
            })
        });
        assert_eq!((panic.as_str(), ended.get()), ("on purpose", 1));
    });
}

#[test]
fn a_childs_panic_reaches_its_join_or_else_the_scope() {
    run(in_order(), || {
        let joined = scope(|scope| scope.spawn(|| panic!("on purpose")).join());
        assert_eq!(message(joined), "on purpose");

        let ended = Count::default();
        let panic = panic_of(|| {
            scope(|scope| {
                scope.spawn(|| panic!("on purpose"));
                scope.spawn(|| (sleep(ms(10)), ended.add()));
            })
        });
        assert_eq!((panic.as_str(), ended.get()), ("a scoped task panicked", 1));
    });
}

#[test]
fn a_plain_thread_may_spawn_on_a_scope_that_it_is_lent() {
    run(procs(2), || {
        let result = scope(|scope| {
            netpoller::blocking(|| {
                std::thread::scope(|threads| {
                    threads.spawn(|| scope.spawn(|| netpoller::stats().is_ok()).join()).join()
                })
            })
        });
        assert!(result.unwrap().unwrap());
    });
}
