//! `Mutex` and `WaitGroup`.

use std::sync::Arc;

use netpoller::sync::{Mutex, WaitGroup};
use netpoller::{scope, spawn, yield_now};

use crate::support::*;

#[test]
fn a_mutex_excludes_others_across_a_switch() {
    let total = Mutex::new(0);
    let add = || {
        for _ in 0..500 {
            let mut total = total.lock();
            let before = *total;
            yield_now();
            *total = before + 1;
        }
    };
    run(procs(4), || scope(|scope| (0..8).for_each(|_| drop(scope.spawn(add)))));
    assert_eq!(total.into_inner(), 4000);
}

#[test]
fn waiters_get_a_mutex_in_the_order_they_came() {
    run(in_order(), || {
        let order = Arc::new(Mutex::new(Vec::new()));
        let guard = order.lock();
        let waiters = [1, 2, 3, 4].map(|name| {
            let order = order.clone();
            parked(move || order.lock().push(name))
        });
        drop(guard);
        join_all(waiters);
        assert_eq!(*order.lock(), [1, 2, 3, 4]);
    });
}

#[test]
fn a_task_that_relocks_at_once_overtakes_a_waiter_only_once() {
    run(in_order(), || {
        let turns = Arc::new(Mutex::new(0));
        let (its_turns, mut guard) = (turns.clone(), turns.lock());
        let waiter = parked(move || *its_turns.lock());
        for _ in 0..10 {
            drop(guard);
            guard = turns.lock();
            *guard += 1;
            yield_now();
        }
        drop(guard);
        assert!(waiter.join().unwrap() <= 1);
    });
}

#[test]
fn a_panic_unlocks_and_does_not_poison() {
    static MUTEX: Mutex<u8> = Mutex::new(0);
    run(in_order(), || {
        let task = spawn(|| {
            let mut guard = MUTEX.lock();
            *guard = 7;
            panic!("on purpose")
        });
        assert_eq!(message(task.join()), "on purpose");
        assert_eq!(*MUTEX.lock(), 7);
    });
}

#[test]
fn a_mutex_outlives_the_waiters_that_shutdown_unwinds() {
    static MUTEX: Mutex<()> = Mutex::new(());
    let guard = MUTEX.lock();
    run(in_order(), || [(); 3].map(|()| parked(|| drop(MUTEX.lock()))));
    drop(guard);
    assert!(MUTEX.try_lock().is_some());
}

#[test]
fn try_lock_and_debug_never_wait() {
    let mut mutex = Mutex::<u8>::default();
    *mutex.get_mut() = 7;
    assert_eq!(format!("{mutex:?}"), "Mutex(7)");
    let guard = mutex.try_lock().unwrap();
    assert!(mutex.try_lock().is_none());
    assert_eq!(format!("{mutex:?} {guard:?}"), "Mutex(<locked>) 7");
}

#[test]
fn a_wait_group_releases_every_waiter_at_zero_even_if_it_is_reused_at_once() {
    run(in_order(), || {
        let group = WaitGroup::default();
        group.wait();
        group.add(2);
        let waiters = [group.clone(), group.clone()].map(|group| parked(move || group.wait()));
        group.done();
        yield_now();
        assert!(!waiters.iter().any(|waiter| waiter.is_finished()));
        group.done();
        group.add(1);
        join_all(waiters);
        assert_eq!(format!("{group:?}"), "WaitGroup { count: 1 }");
    });
}
