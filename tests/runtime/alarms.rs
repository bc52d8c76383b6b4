//! `after` and `tick`, and the other things that a `select!` loop needs.

use std::time::{Duration, Instant};

use netpoller::sync::{Receiver, SendTimeoutError, TryRecvError, after, channel, tick};
use netpoller::{select, sleep, spawn, stats};

use crate::support::*;

#[test]
fn after_gives_one_value_to_one_receiver_and_never_early() {
    run(procs(2), || {
        let (start, timer) = (Instant::now(), after(ms(20)));
        let wait = |timer: Receiver<_>| spawn(move || timer.recv_timeout(ms(200)).ok());
        let values = Vec::from_iter(
            join_all(vec![timer.clone(); 5].into_iter().map(wait)).into_iter().flatten(),
        );
        assert!(matches!(values[..], [due] if due >= start + ms(20) && due <= Instant::now()));
        assert_eq!(timer.try_recv(), Err(TryRecvError::Empty));
    });
}

#[test]
fn select_wakes_for_the_earliest_alarm_and_none_costs_a_task() {
    run(procs(1), || {
        let (never, late, soon) = (after(Duration::MAX), after(HOUR), after(ms(5)));
        assert_eq!(stats().unwrap().tasks, 1);
        let winner = select! { recv(never) -> _ => 0, recv(late) -> _ => 1, recv(soon) -> _ => 2 };
        assert_eq!((winner, stats().unwrap().timers), (2, 0));
    });
}

#[test]
fn a_slow_reader_finds_one_tick_and_the_next_keeps_the_beat() {
    run(procs(1), || {
        let ticker = tick(ms(2));
        sleep(ms(50));
        let before = Instant::now();
        let (stale, fresh) = (ticker.recv().unwrap(), ticker.recv().unwrap());
        assert!(stale < before && fresh > before, "ticks built up");
        assert_eq!((fresh - stale).as_nanos() % ms(2).as_nanos(), 0);
    });
}

#[test]
fn a_plain_thread_needs_no_runtime_for_a_ticker() {
    let ticks = Vec::from_iter(tick(ms(1)).iter().take(3));
    assert!(ticks.is_sorted_by(|earlier, later| earlier < later));
    assert_mentions(panic_of(|| tick(Duration::ZERO)), "must not be zero");
}

#[test]
fn an_arm_whose_guard_is_false_is_left_out_and_not_evaluated() {
    run(procs(1), || {
        let ((sender, receiver), missing) = (channel(2), None::<Receiver<u8>>);
        sender.send(1).unwrap();
        let mut values = vec![2];
        let winner = select! {
            recv(receiver) -> _ if receiver.len() > 1 => { "ready, but off" }
            recv(missing.as_ref().unwrap()) -> _ if missing.is_some() => "missing",
            send(sender, values.pop().unwrap()) -> _ if values.len() > 1 || sender.is_empty() => "sent",
            recv(after(ms(5))) -> _ if sender.len() == 1 => "timer",
        };
        assert_eq!((winner, values, receiver.len()), ("timer", vec![2], 1));
    });
}

#[test]
fn send_timeout_gives_the_value_back_and_says_why() {
    run(procs(1), || {
        let (sender, receiver) = channel(1);
        assert_eq!(sender.send_timeout(1, Duration::ZERO), Ok(()));
        assert_eq!(sender.send_timeout(2, ms(5)), Err(SendTimeoutError::Timeout(2)));
        let taker = spawn(move || [receiver.recv(), receiver.recv()]);
        assert_eq!(sender.send_timeout(3, HOUR), Ok(()));
        assert_eq!(taker.join().unwrap(), [Ok(1), Ok(3)]);
        assert_eq!(sender.send_timeout(4, HOUR), Err(SendTimeoutError::Disconnected(4)));
    });
}

#[test]
fn of_many_who_share_a_ticker_one_has_a_timer_and_each_gets_a_turn() {
    run(in_order(), || {
        let slow = tick(HOUR);
        for slow in vec![slow; 50] {
            parked(move || slow.recv());
        }
        assert_eq!(stats().unwrap().timers, 1);

        let (ticker, other) = (tick(ms(1)), tick(HOUR));
        // Whoever keeps time may leave without a tick, and must pass the job on.
        let take_one = |index: usize| {
            let (ticker, other) = (ticker.clone(), other.clone());
            spawn(move || match index % 3 {
                0 => drop(ticker.recv()),
                1 => select! { recv(other) -> _ => unreachable!(), recv(ticker) -> _ => {} },
                _ => while ticker.recv_timeout(ms(1) / 3).is_err() {},
            })
        };
        let greedy = ticker.clone();
        spawn(move || greedy.iter().count());
        join_all((0..60).map(take_one));
    });
}

#[test]
fn a_thread_still_gets_ticks_after_the_task_that_kept_time_is_leaked() {
    for is_selecting in [false, true] {
        let ticker = tick(ms(2500));
        let (its_ticker, threads_ticker) = (ticker.clone(), ticker.clone());
        let wait = move || match is_selecting {
            true => select! { recv(its_ticker) -> _ => {} },
            false => _ = its_ticker.recv(),
        };
        let (is_keeping_time, go) = std::sync::mpsc::channel();
        let thread =
            std::thread::spawn(move || (go.recv(), sleep(ms(50)), threads_ticker.recv()).2);
        run(in_order(), || {
            parked(move || {
                let _ = std::panic::catch_unwind(|| sleep(HOUR));
                is_keeping_time.send(()).unwrap();
                loop {
                    wait();
                }
            })
        });
        assert!(thread.join().unwrap().is_ok());
    }
}
