//! Timeouts, signals and other threads.

use std::io::Write;
use std::os::unix::thread::JoinHandleExt;
use std::thread;
use std::time::{Duration, Instant};

use kqueue_model::*;

use crate::kq::*;

/// How often this thread has gone to sleep, and how much CPU time it has used.
fn usage() -> (i64, Duration) {
    // SAFETY: zeroes are a valid `rusage`, and both results outlive the calls.
    unsafe {
        let (mut usage, mut time) = (std::mem::zeroed(), timespec(0, 0));
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
        (usage.ru_nvcsw, Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

#[test]
fn a_timeout_returns_nothing_and_is_never_early() {
    let kq = Kq::new();
    for nanos in [0, 1, 999, 400_000, 1_999_999, 20_000_001] {
        let (start, timeout) = (Instant::now(), Duration::from_nanos(nanos));
        assert!(kq.call(&[], 1, Some(timeout)).unwrap().is_empty());
        assert!(start.elapsed() >= timeout);
    }
}

#[test]
fn with_no_room_for_events_the_timeout_is_ignored() {
    let start = Instant::now();
    assert!(Kq::new().call(&[], 0, Some(PATIENCE)).unwrap().is_empty());
    assert!(start.elapsed() < PATIENCE);
}

#[test]
fn an_idle_wait_neither_spins_nor_ticks() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    kq.call(&[read(&ours, EV_ADD | EV_CLEAR), write(&ours, EV_ADD | EV_DISABLE)], 0, None).unwrap();
    kq.one();
    let (sleeps, cpu) = usage();
    assert!(kq.call(&[], 1, Some(Duration::from_millis(500))).unwrap().is_empty());
    let (sleeps, cpu) = (usage().0 - sleeps, usage().1 - cpu);
    assert!(sleeps < 25 && cpu < Duration::from_millis(50), "{sleeps} sleeps, {cpu:?}");
}

#[test]
fn a_signal_interrupts_the_wait_after_the_changes_are_applied() {
    extern "C" fn ignore(_signal: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGUSR1, ignore as extern "C" fn(i32) as libc::sighandler_t) };
    let waiter = thread::spawn(|| {
        let kq = Kq::new();
        assert_eq!(kq.call(&[user(1, EV_ADD, 0)], 1, Some(PATIENCE)).unwrap_err(), libc::EINTR);
        kq.change(user(1, EV_DELETE, 0));
    });
    // A signal that comes before the wait interrupts nothing, so they keep coming.
    while !waiter.is_finished() {
        // SAFETY: the thread has not been joined.
        unsafe { libc::pthread_kill(waiter.as_pthread_t(), libc::SIGUSR1) };
        thread::sleep(Duration::from_millis(1));
    }
    waiter.join().unwrap();
}

#[test]
fn no_trigger_from_another_thread_is_lost() {
    let queues = [Kq::new(), Kq::new()];
    queues.iter().for_each(|kq| kq.change(user(1, EV_ADD | EV_CLEAR, 0)));
    queues[0].change(user(1, 0, NOTE_TRIGGER));
    thread::scope(|scope| {
        for (mine, theirs) in [(&queues[0], &queues[1]), (&queues[1], &queues[0])] {
            scope.spawn(move || {
                for _ in 0..5_000 {
                    mine.one();
                    theirs.change(user(1, 0, NOTE_TRIGGER));
                }
            });
        }
    });
}

#[test]
fn a_waiter_sees_what_another_thread_registers_or_enables() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    for flags in [EV_ADD | EV_DISPATCH, EV_ENABLE] {
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(kq.one().filter, EVFILT_READ));
            // Either order must work. The pause makes the harder one likely.
            thread::sleep(Duration::from_millis(20));
            kq.change(read(&ours, flags));
        });
    }
}

#[test]
fn events_are_shared_out_among_waiters_and_none_is_delivered_twice() {
    let kq = Kq::new();
    let take_one = || kq.call(&[], 1, Some(PATIENCE)).unwrap()[0].ident;
    for _ in 0..200 {
        thread::scope(|scope| {
            let waiters = [(); 4].map(|()| scope.spawn(take_one));
            let changes = [0, 1, 2, 3].map(|ident| user(ident, EV_ADD | EV_ONESHOT, NOTE_TRIGGER));
            kq.call(&changes, 0, None).unwrap();
            let mut idents = waiters.map(|waiter| waiter.join().unwrap());
            idents.sort();
            assert_eq!(idents, [0, 1, 2, 3]);
        });
    }
}

#[test]
fn a_short_event_list_takes_turns_among_ready_descriptors() {
    let (kq, pairs) = (Kq::new(), [(); 6].map(|()| readable_pair()));
    for (tag, (ours, theirs)) in pairs.iter().enumerate() {
        kq.change(tagged(tag, read(ours, EV_ADD)));
        (&*theirs).write_all(b"x").unwrap();
    }
    let events = (0..6).flat_map(|_| kq.call(&[], 2, Some(PATIENCE)).unwrap());
    let tags: Vec<_> = events.map(|event| event.udata.addr()).collect();
    assert_eq!(tags, [0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5]);
}
