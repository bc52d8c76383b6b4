//! No wake-up is lost. Sysmon would paper over one, so it is off, and a lost one is a hang.

use std::io::Write;
use std::thread;
use std::time::Duration;

use netpoller::sync::channel;
use netpoller::{scope, sleep, spawn};

use crate::support::*;

/// A different pause for each round, so that workers are caught at each stage of going to sleep.
fn pause(round: usize) -> Duration {
    Duration::from_micros([0, 10, 100, 900, 1100, 3000][round % 6])
}

#[test]
fn new_tasks_occupy_every_processor() {
    run(procs(4).without_sysmon(), || {
        for round in 0..60 {
            sleep(pause(round));
            let arrived = Count::default();
            let meet = || {
                arrived.add();
                spin_until(|| arrived.get() == 4);
            };
            scope(|scope| (0..4).for_each(|_| drop(scope.spawn(meet))));
        }
    });
}

#[test]
fn tasks_woken_together_by_timers_occupy_every_processor() {
    run(procs(4).without_sysmon(), || {
        for round in 0..60 {
            let arrived = Count::default();
            let meet = || {
                sleep(pause(round));
                arrived.add();
                spin_until(|| arrived.get() == 4);
            };
            scope(|scope| (0..4).for_each(|_| drop(scope.spawn(meet))));
        }
    });
}

#[test]
fn the_next_task_is_stolen_from_behind_a_long_one() {
    run(procs(2).without_sysmon(), || {
        for round in 0..60 {
            sleep(pause(round));
            let task = spawn(move || round);
            spin_until(|| task.is_finished());
            assert_eq!(task.join().unwrap(), round);
        }
    });
}

#[test]
fn someone_polls_after_the_poller_has_left_to_run_a_task() {
    for count in [2, 4] {
        run(procs(count).without_sysmon(), || {
            let (sockets, peers): (Vec<_>, Vec<_>) = (0..count).map(|_| tcp_pair()).unzip();
            let arrived = Count::default();
            let its_arrived = arrived.clone();
            // Each byte is sent only when every earlier reader is spinning on its processor.
            let client = thread::spawn(move || {
                for round in 0..30 {
                    for (index, mut peer) in peers.iter().enumerate() {
                        thread::sleep(pause(round));
                        peer.write_all(&[0]).unwrap();
                        spin_until(|| its_arrived.get() > round * count + index);
                    }
                }
            });
            scope(|scope| {
                for socket in &sockets {
                    let arrived = &arrived;
                    scope.spawn(move || {
                        for round in 1..=30 {
                            read_byte(socket).unwrap();
                            arrived.add();
                            spin_until(|| arrived.get() >= round * count);
                        }
                    });
                }
            });
            client.join().unwrap();
        });
    }
}

#[test]
fn a_short_timer_interrupts_a_poller_that_is_waiting_for_a_long_one() {
    run(procs(4).without_sysmon(), || {
        let _sockets = tcp_pair();
        spawn(|| sleep(HOUR));
        scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    for round in 0..60 {
                        // Long enough, at times, for another worker to go to sleep in the poller.
                        thread::sleep(pause(round));
                        assert!(timed(|| sleep(ms(1))).1 >= ms(1));
                    }
                });
            }
        });
    });
}

#[test]
fn a_plain_thread_wakes_a_runtime_that_is_asleep() {
    for count in [1, 4] {
        let (sender, receiver) = channel(0);
        thread::spawn(move || {
            for round in 0..120 {
                thread::sleep(pause(round));
                sender.send(round).unwrap();
            }
        });
        assert!(run(procs(count).without_sysmon(), || receiver.iter().eq(0..120)));
    }
}

#[test]
fn a_wake_up_meant_for_something_else_ends_no_wait() {
    // The last child of a scope wakes its parent, wherever that is parked.
    fn disturbed<T>(wait: impl FnOnce() -> T) -> T {
        scope(|scope| {
            scope.spawn(|| sleep(ms(1)));
            wait()
        })
    }
    fn later(action: impl FnOnce() + Send + 'static) -> Count {
        let done = Count::default();
        let its_done = done.clone();
        spawn(move || {
            sleep(ms(10));
            its_done.add();
            action();
        });
        done
    }
    run(in_order(), || {
        assert!(timed(|| disturbed(|| sleep(ms(10)))).1 >= ms(10));
        assert_eq!(disturbed(|| spawn(|| (sleep(ms(10)), 7)).join()).unwrap().1, 7);

        let (sender, receiver) = channel(0);
        later(move || sender.send(7).unwrap());
        assert_eq!(disturbed(|| receiver.recv()), Ok(7));

        let (sender, receiver) = channel(0);
        let done = later(move || assert_eq!(receiver.recv(), Ok(7)));
        assert_eq!((disturbed(|| sender.send(7)), done.get()), (Ok(()), 1));

        let (sender, receiver) = channel(0);
        let done = later(move || assert_eq!(receiver.recv(), Ok(7)));
        let sent = disturbed(|| netpoller::select! { send(sender, 7) -> result => result });
        assert_eq!((sent, done.get()), (Ok(()), 1));

        static MUTEX: netpoller::sync::Mutex<()> = netpoller::sync::Mutex::new(());
        let guard = MUTEX.lock();
        let done = later(move || drop(guard));
        drop(disturbed(|| MUTEX.lock()));
        assert_eq!(done.get(), 1);

        let group = netpoller::sync::WaitGroup::new();
        let its_group = group.clone();
        group.add(1);
        let done = later(move || its_group.done());
        disturbed(|| group.wait());
        assert_eq!(done.get(), 1);

        let (stream, mut peer) = tcp_pair();
        later(move || peer.write_all(&[7]).unwrap());
        assert_eq!(disturbed(|| read_byte(stream)).unwrap(), 7);
    });
}
