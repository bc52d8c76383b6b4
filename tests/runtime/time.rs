//! `sleep`.

use std::time::Duration;

use netpoller::{sleep, spawn, stats};

use crate::support::*;

#[test]
fn no_sleep_is_early() {
    run(procs(2), || {
        for micros in [0, 1, 499, 999, 1000, 1001, 1999, 20_500] {
            let duration = Duration::from_micros(micros);
            assert!(timed(|| sleep(duration)).1 >= duration);
        }
    });
}

#[test]
fn thousands_of_sleeps_overlap_and_leave_no_timer() {
    // One after another these would take ten minutes, which the watchdog does not allow.
    run(procs(4), || {
        join_all((0..3000).map(|index| {
            let duration = ms(200) + Duration::from_micros(index * 17);
            spawn(move || assert!(timed(|| sleep(duration)).1 >= duration))
        }));
        assert_eq!(stats().unwrap().timers, 0);
    });
}

#[test]
fn a_huge_sleep_does_not_wrap_round_and_end_at_once() {
    run(in_order(), || {
        let huge = [ms(1 << 31), ms(1 << 32), Duration::from_nanos(u64::MAX - 1), Duration::MAX];
        for duration in huge {
            let sleeper = parked(move || sleep(duration));
            // With no nearer timer, the poller takes its timeout from this one.
            let (sender, receiver) = netpoller::sync::channel(1);
            std::thread::spawn(move || (sleep(ms(10)), sender.send(())));
            receiver.recv().unwrap();
            assert!(!sleeper.is_finished());
        }
    });
}
