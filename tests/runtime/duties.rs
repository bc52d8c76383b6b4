//! Shutdown stops the program's tasks, and not the work that stopping needs.

use std::cell::Cell;
use std::io::{self, BufWriter, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use netpoller::net::UnixStream;
use netpoller::sync::{Condvar, Context, Mutex, RwLock, Semaphore};
use netpoller::sync::{Receiver, SendTimeoutError, Sender, channel};
use netpoller::{blocking, scope, select, sleep, spawn, yield_now};

use crate::support::*;

const LINE: &[u8; 16] = b"fifteen letters\n";

/// Starts a task that is parked until shutdown, and then runs `destructor`.
fn at_shutdown(destructor: impl FnOnce() + Send + 'static) {
    let (mut destructor, started) = (Some(destructor), Count::default());
    let its_started = started.clone();
    spawn(move || {
        let _guard = OnDrop(|| destructor.take().unwrap()());
        its_started.add();
        sleep(HOUR);
    });
    sleep_until(|| started.get() == 1);
}

#[test]
fn a_task_that_a_destructor_starts_runs_as_usual() {
    let (finished, drops) = (Count::default(), Count::default());
    let (its_finished, witness) = (finished.clone(), drops.on_drop());
    run(procs(2), || {
        at_shutdown(move || {
            let work = move || (sleep(ms(5)), its_finished.add());
            spawn(work.clone()).join().unwrap();
            scope(|scope| drop(scope.spawn(work.clone())));
            spawn(move || spawn(work));
            // This one never ends by itself, so it is unwound last.
            spawn(move || (witness, sleep(HOUR)));
        })
    });
    assert_eq!((finished.get(), drops.get()), (3, 1));
}

#[test]
fn helpers_get_a_thread_however_many_destructors_wait_for_them() {
    for threads in [2, 3, 8] {
        let finished = Count::default();
        run(procs(1).max_threads(threads), || {
            for finished in vec![finished.clone(); 30] {
                at_shutdown(move || _ = spawn(move || blocking(|| finished.add())).join().unwrap());
            }
        });
        assert_eq!(finished.get(), 30);
    }
}

#[test]
fn a_destructor_never_sees_its_helper_fail() {
    let saw_its_end = Count::default();
    let its_count = saw_its_end.clone();
    run(procs(1), || at_shutdown(move || _ = (spawn(|| sleep(HOUR)).join(), its_count.add())));
    assert_eq!(saw_its_end.get(), 0, "both should have been leaked");
}

#[test]
fn every_action_that_is_due_runs_and_no_other() {
    for _ in 0..50 {
        let (ran, dropped) = (Count::default(), Count::default());
        let never = Context::new();
        run(procs(2), || {
            let count = |context: &Context| {
                let ran = ran.clone();
                context.on_cancel(move || _ = (sleep(ms(1)), ran.add()));
            };
            let [by_the_first, by_a_destructor, by_an_action] = [(); 3].map(|()| Context::new());
            let expired = never.with_deadline(Instant::now());
            [&by_the_first, &by_a_destructor, &by_an_action, &expired].into_iter().for_each(count);
            let witness = dropped.on_drop();
            never.on_cancel(move || unreachable!("{}", size_of_val(&witness)));
            by_a_destructor.on_cancel(move || by_an_action.cancel());
            at_shutdown(move || by_a_destructor.cancel());
            let _guard = by_the_first.cancel_on_drop();
        });
        assert_eq!((ran.get(), dropped.get()), (4, 1));
    }
}

#[test]
fn an_action_that_is_not_due_is_dropped_even_if_a_task_is_leaked() {
    let (context, dropped) = (Context::new(), Count::default());
    let witness = dropped.on_drop();
    run(procs(1), || {
        context.on_cancel(move || drop(witness));
        at_shutdown(|| sleep(HOUR));
    });
    assert_eq!(dropped.get(), 1);
}

/// Has a task write lines through a buffer, calling `between` now and then, until it is stopped.
/// Returns how many bytes were accepted.
fn write_until_shutdown<W: Write>(
    open: impl FnOnce() -> W + Send + 'static,
    between: fn(),
) -> usize {
    let accepted = Count::default();
    let its_accepted = accepted.clone();
    run(procs(2), || {
        spawn(move || {
            let mut writer = BufWriter::with_capacity(256, open());
            loop {
                writer.write_all(LINE).unwrap();
                if its_accepted.add().is_multiple_of(100) {
                    between();
                }
            }
        });
        sleep_until(|| accepted.get() > 0);
    });
    accepted.get() * LINE.len()
}

#[test]
fn every_line_that_a_buffer_has_accepted_reaches_its_file() {
    let yielding = [yield_now as fn(); 100];
    for between in yielding.into_iter().chain([(|| ()) as fn(); 2]) {
        let path = Arc::new(unused_path());
        let its_path = path.clone();
        let open = move || netpoller::fs::File::create(&*its_path).unwrap();
        assert_eq!(write_until_shutdown(open, between), fs::read(&*path).unwrap().len());
    }
}

#[test]
fn every_line_that_a_buffer_has_accepted_reaches_its_socket() {
    for _ in 0..30 {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        let reader = thread::spawn(move || read_all(theirs).unwrap().len());
        // The pauses keep the socket from filling, however slow the reader is.
        let accepted =
            write_until_shutdown(|| UnixStream::from_std(ours).unwrap(), || sleep(ms(1)));
        assert_eq!(accepted, reader.join().unwrap());
    }
}

#[test]
fn a_write_that_is_parked_when_shutdown_begins_ends_if_it_gets_room() {
    let (ours, mut theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let _keep_open = theirs.try_clone().unwrap();
    let writer = run(in_order(), || {
        let mut ours = UnixStream::from_std(ours).unwrap();
        // It is full, and the destructor empties it.
        let (_, full) = (ours.set_write_timeout(Some(ms(1))), ours.write_all(&vec![0; FLOOD]));
        assert_eq!(kind(full), io::ErrorKind::TimedOut);
        ours.set_write_timeout(None).unwrap();
        theirs.set_nonblocking(true).unwrap();
        at_shutdown(move || _ = theirs.read_to_end(&mut Vec::new()));
        parked(move || ours.write_all(LINE).is_ok())
    });
    assert!(writer.join().unwrap());
}

#[test]
fn a_buffer_that_is_dropped_late_in_shutdown_is_flushed() {
    let (path, started) = (Arc::new(unused_path()), Count::default());
    run(procs(2), || {
        let (path, its_started) = (path.clone(), started.clone());
        spawn(move || {
            let mut writer = BufWriter::new(netpoller::fs::File::create(&*path).unwrap());
            writer.write_all(LINE).unwrap();
            blocking(|| (its_started.add(), thread::sleep(ms(300))));
        });
        sleep_until(|| started.get() == 1);
    });
    assert_eq!(fs::read(&*path).unwrap(), LINE);
}

#[test]
fn many_who_queue_to_write_to_a_peer_that_never_reads_are_all_unwound() {
    let drops = Count::default();
    run(in_order(), || {
        let pair = Arc::new(UnixStream::pair().unwrap());
        for _ in 0..2000 {
            let (pair, witness) = (pair.clone(), drops.on_drop());
            spawn(move || (witness, (&pair.0).write_all(&[0; 8192])));
        }
        sleep_until(|| netpoller::stats().unwrap().io_waiters > 0);
        sleep(ms(20));
    });
    assert_eq!(drops.get(), 2000);
}

#[test]
fn a_task_that_outlives_the_destructor_or_action_that_started_it_is_not_spared() {
    let drops = Count::default();
    run(in_order(), || {
        let respawn = || {
            let mut witness = Some(drops.on_drop());
            move || {
                let witness = witness.take();
                spawn(move || (witness, sleep(HOUR)));
            }
        };
        let (guard, context) = (OnDrop(respawn()), Context::new());
        spawn(move || {
            let _guard = guard;
            panic::resume_unwind(Box::new("quietly"))
        });
        context.on_cancel(respawn());
        context.cancel();
        sleep(ms(1));
        sleep_until(|| netpoller::stats().unwrap().tasks == 3);
        // While this one is stuck, no task that is spared is stopped.
        at_shutdown(|| sleep(HOUR));
    });
    assert_eq!(drops.get(), 2);
}

#[test]
fn a_parent_that_waits_for_its_children_holds_nothing_that_they_need() {
    let ticked = Count::default();
    let its_ticked = ticked.clone();
    run(in_order(), || {
        parked(move || {
            let ticker = netpoller::sync::tick(ms(20));
            scope(|scope| {
                scope.spawn(|| {
                    let _guard = OnDrop(|| _ = (ticker.recv(), its_ticked.add()));
                    sleep(HOUR);
                });
                ticker.iter().count()
            })
        });
        sleep(ms(1));
    });
    assert_eq!(ticked.get(), 1);
}

#[test]
fn the_result_of_a_blocking_call_is_not_lost() {
    let (has_begun, begun) = mpsc::channel();
    let task = run(procs(2), || {
        let (inside, is_inside) = channel(1);
        let task = spawn(move || blocking(|| (inside.send(()), begun.recv()).1));
        is_inside.recv().unwrap();
        at_shutdown(move || has_begun.send(7).unwrap());
        task
    });
    assert_eq!(task.join().unwrap(), Ok(7));
}

#[test]
fn a_task_that_never_waits_for_anyone_is_still_unwound() {
    let loops: [fn(); _] = [
        || blocking(|| thread::sleep(ms(1))),
        || _ = netpoller::fs::File::create("/dev/null").unwrap().write(LINE),
        || {
            let mut file = netpoller::fs::File::create("/dev/null").unwrap();
            loop {
                let _ = file.write(LINE);
            }
        },
        || {
            let (mut stream, _peer) = UnixStream::pair().unwrap();
            stream.set_write_timeout(Some(ms(1))).unwrap();
            loop {
                let _ = stream.write(&[0; 1 << 14]);
            }
        },
        || {
            // That call uses up shutdown's wake-up, if it has to wait for a thread.
            blocking(|| ());
            drop(Condvar::new().wait(Mutex::new(()).lock()));
        },
    ];
    let (started, drops) = (Count::default(), Count::default());
    run(procs(2), || {
        for turn in loops {
            let (started, witness) = (started.clone(), drops.on_drop());
            spawn(move || {
                let _witness = witness;
                started.add();
                loop {
                    turn();
                }
            });
        }
        sleep_until(|| started.get() == loops.len());
    });
    assert_eq!(drops.get(), loops.len());
}

#[test]
fn a_call_that_may_not_switch_keeps_its_thread_even_to_be_leaked() {
    thread_local!(static END: Cell<Option<Box<dyn Send>>> = const { Cell::new(None) });
    let calls: [fn(); _] = [
        || _ = Mutex::new(()).try_lock(),
        || _ = RwLock::new(()).try_read(),
        || _ = Semaphore::new(1).try_acquire(),
        || _ = channel::<()>(0).1.try_recv(),
        || _ = channel(1).0.try_send(()),
        || select! { recv(channel::<()>(0).1) -> _ => {} default => {} },
    ];
    let [started, given_up, about_to_call, threads_ended] = [(); 4].map(|()| Count::default());
    run(procs(2), || {
        for call in calls {
            let (started, given_up) = (started.clone(), given_up.clone());
            let (about_to_call, witness) = (about_to_call.clone(), threads_ended.on_drop());
            spawn(move || {
                END.set(Some(Box::new(witness)));
                started.add();
                while given_up.get() == 0 {
                    thread::sleep(ms(1));
                }
                about_to_call.add();
                let _ = panic::catch_unwind(AssertUnwindSafe(call));
            });
        }
        sleep_until(|| started.get() == calls.len());
    });
    given_up.add();
    sleep_until(|| about_to_call.get() == calls.len());
    sleep(ms(200));
    assert_eq!(threads_ended.get(), 0);
}

/// Has tasks ask over and over whether `other_end` has gone, until shutdown drops it. None may be
/// told yes. That could happen only to one whose thread lost its core just after a safe point, so it
/// takes more threads than cores, and some rounds.
fn nobody_sees_it_go<Ours: Send + Sync + 'static, Theirs: Send + 'static>(
    ends: fn() -> (Ours, Theirs),
    has_gone: fn(&Ours) -> bool,
) {
    let saw_it_go = Count::default();
    for _ in 0..10 {
        run(procs(8), || {
            let (our_end, other_end) = ends();
            at_shutdown(move || drop(other_end));
            let (our_end, started) = (Arc::new(our_end), Count::default());
            for _ in 0..7 {
                let (our_end, started) = (our_end.clone(), started.clone());
                let saw_it_go = saw_it_go.clone();
                spawn(move || {
                    started.add();
                    while !has_gone(&our_end) {}
                    saw_it_go.add();
                });
            }
            sleep_until(|| started.get() == 7);
        });
    }
    assert_eq!(saw_it_go.get(), 0);
}

/// A timeout that has passed before there is time to park.
const INSTANT: Duration = Duration::from_nanos(1);

fn receiver_and_sender() -> (Receiver<()>, Sender<()>) {
    let (sender, receiver) = channel(0);
    (receiver, sender)
}

#[test]
fn a_receive_that_is_under_way_does_not_fail_merely_because_of_shutdown() {
    nobody_sees_it_go(receiver_and_sender, |receiver| {
        receiver.recv_timeout(INSTANT) == Err(mpsc::RecvTimeoutError::Disconnected)
    });
}

#[test]
fn nor_does_a_send() {
    nobody_sees_it_go(
        || channel(0),
        |sender| sender.send_timeout((), INSTANT) == Err(SendTimeoutError::Disconnected(())),
    );
}

#[test]
fn nor_does_a_select() {
    nobody_sees_it_go(receiver_and_sender, |receiver| {
        select! { recv(receiver) -> _ => true, timeout(INSTANT) => false }
    });
    nobody_sees_it_go(
        || channel(0),
        |sender| select! { send(sender, ()) -> _ => true, timeout(INSTANT) => false },
    );
}

#[test]
fn nor_does_a_read_find_the_end_of_its_stream() {
    let pair = || {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(INSTANT)).unwrap();
        (ours, theirs)
    };
    nobody_sees_it_go(pair, |mut stream| matches!(stream.read(&mut [0]), Ok(0)));
}
