//! `select!`: its syntax, and which case it picks.

use std::time::Duration;

use netpoller::sync::{Receiver, RecvError, SendError, TrySendError, channel};
use netpoller::{scope, select, sleep, spawn, stats};

use crate::support::*;

fn holding<T>(value: T) -> Receiver<T> {
    let (sender, receiver) = channel(1);
    assert!(sender.send(value).is_ok());
    receiver
}

#[test]
#[allow(unused_braces, reason = "the braces are what is tested")]
fn arms_are_written_as_in_match() {
    let (_sender, empty) = channel::<(u8, u8)>(0);
    let by_reference = &holding("text");
    let without_commas = select! {
        recv(empty) -> _ => { 0 }
        recv(by_reference) -> text => { text.unwrap().len() }
        timeout(HOUR) => { 1 }
    };
    let with_the_default_first = select! {
        default => 2,
        recv(&empty) -> pair => { pair.unwrap().0 },
    };
    let with_a_temporary =
        select! { recv(holding(3)) -> mut got => { got = got.map(|n| n + 1); got } };
    assert_eq!((without_commas, with_the_default_first, with_a_temporary), (4, 2, Ok(4)));
}

#[test]
fn an_arm_may_leave_the_loop_or_the_function_around_it() {
    fn sum_of_odd(numbers: Receiver<u32>) -> Result<u32, RecvError> {
        let mut sum = 0;
        loop {
            sum += select! {
                recv(numbers) -> number => match number? {
                    even if even % 2 == 0 => continue,
                    odd => odd,
                },
                default => break,
            };
        }
        Ok(sum)
    }
    let (sender, receiver) = channel(5);
    (1..=5).for_each(|number| sender.send(number).unwrap());
    assert_eq!(sum_of_odd(receiver), Ok(9));
    assert_eq!(sum_of_odd(holding(1)), Err(RecvError));
}

#[test]
fn the_macros_own_names_hide_none_of_the_callers() {
    let (case, from, to, result) = (1, holding(2), channel(0), 4);
    let sum = select! {
        recv(from) -> got => case + got.unwrap() + result,
        send(to.0, case) -> _ => 0,
    };
    assert_eq!(sum, 7);
}

#[test]
fn an_arm_may_drop_its_channel_and_select_again() {
    let (outer, inner) = (holding(1), holding(2));
    let sum = select! {
        recv(outer) -> one => {
            drop(outer);
            select! { recv(inner) -> two => one.unwrap() + two.unwrap() }
        }
    };
    assert_eq!(sum, 3);
}

#[test]
fn every_value_is_evaluated_once_and_dropped_if_it_is_not_sent() {
    let (drops, (full, _open), (roomy, receiver)) = (Count::default(), channel(0), channel(1));
    select! {
        send(full, drops.on_drop()) -> _ => panic!("nobody is receiving"),
        send(roomy, drops.on_drop()) -> sent => assert!(sent.is_ok()),
    }
    assert_eq!(drops.get(), 1);
    drop(receiver);
    assert_eq!(drops.get(), 2);
}

#[test]
fn a_case_that_is_ready_beats_default_and_a_timeout_of_zero() {
    assert!(select! { recv(holding(1)) -> _ => true, default => false });
    assert!(select! { recv(holding(1)) -> _ => true, timeout(Duration::ZERO) => false });
}

#[test]
fn a_timeout_is_never_early_and_takes_its_tickets_back() {
    run(in_order(), || {
        let ((to_us, ours), (theirs, to_them)) = (channel(0), channel(0));
        let (was_late, elapsed) = timed(|| {
            select! {
                recv(ours) -> _ => false,
                send(theirs, 1) -> _ => false,
                timeout(ms(10)) => true,
            }
        });
        assert!(was_late && elapsed >= ms(10));
        assert_eq!(to_us.try_send(1), Err(TrySendError::Full(1)));
        assert!(to_them.try_recv().is_err());
        assert!(timed(|| select! { timeout(ms(5)) => () }).1 >= ms(5));
    });
}

#[test]
fn a_parked_select_completes_one_case_only() {
    run(in_order(), || {
        let ((left, from_left), (right, from_right)) = (channel(0), channel(0));
        let task = parked(move || {
            select! {
                recv(from_left) -> got => got,
                recv(from_right) -> got => got,
                timeout(HOUR) => panic!("an hour has passed"),
            }
        });
        assert_eq!(right.try_send(1), Ok(()));
        assert_eq!(left.try_send(2), Err(TrySendError::Full(2)));
        assert_eq!(task.join().unwrap(), Ok(1));
        assert_eq!(stats().unwrap().timers, 0);
    });
}

#[test]
fn a_close_completes_a_parked_case() {
    run(in_order(), || {
        let (sender, receiver) = channel::<u8>(0);
        let task = parked(move || select! { recv(receiver) -> got => got });
        drop(sender);
        assert_eq!(task.join().unwrap(), Err(RecvError));

        let (sender, receiver) = channel(0);
        let task = parked(move || select! { send(sender, 7) -> sent => sent });
        drop(receiver);
        assert_eq!(task.join().unwrap(), Err(SendError(7)));
    });
}

#[test]
fn cases_that_are_ready_are_equally_likely() {
    let [a, b, c] = [(); 3].map(|()| channel::<()>(0).1);
    let (_sender, never) = channel::<()>(0);
    let mut picks = [0; 3];
    for _ in 0..9000 {
        picks[select! {
            recv(a) -> _ => 0,
            // Starting at a random case and going round would favour the one after these.
            recv(never) -> _ => unreachable!(),
            recv(never) -> _ => unreachable!(),
            recv(b) -> _ => 1,
            recv(c) -> _ => 2,
        }] += 1;
    }
    // Ten standard deviations.
    assert!(picks.iter().all(|count| (2550..3450).contains(count)), "{picks:?}");
}

#[test]
fn a_select_never_pairs_with_itself() {
    run(procs(2), || {
        let (sender, receiver) = channel(0);
        select! {
            send(sender, 0) -> _ => panic!("sent to itself"),
            recv(receiver) -> _ => panic!("received from itself"),
            timeout(ms(5)) => {}
        }
        scope(|scope| {
            for name in [1, 2] {
                let (sender, receiver) = (&sender, &receiver);
                scope.spawn(move || {
                    for _ in 0..3000 {
                        select! {
                            send(sender, name) -> sent => sent.unwrap(),
                            recv(receiver) -> got => assert_eq!(got, Ok(3 - name)),
                        }
                    }
                });
            }
        });
    });
}

#[test]
fn a_timeout_that_races_with_a_send_loses_no_value() {
    run(procs(4), || {
        let (sender, receiver) = channel(0);
        let moment = |step: u64| Duration::from_micros(step % 7 * 20);
        spawn(move || {
            for value in 0..500 {
                sleep(moment(value));
                while select! { send(sender, value) -> _ => false, timeout(moment(3)) => true } {}
            }
        });
        let attempts = (0..).map(|step| {
            select! { recv(receiver) -> got => Some(got), timeout(moment(step)) => None }
        });
        assert!(attempts.flatten().map_while(Result::ok).eq(0..500));
    });
}
