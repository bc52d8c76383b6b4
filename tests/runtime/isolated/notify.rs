//! Signals as a channel.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGKILL, SIGSEGV, SIGTERM, SIGUSR1, SIGWINCH};
use netpoller::process::{Command, Stdio};
use netpoller::signal::notify;
use netpoller::sync::channel;
use netpoller::{stats, yield_now};
use nix::sys::signal::{SigHandler, SigSet, Signal, kill};
use nix::unistd::Pid;

use crate::child::{alone, output_of};
use crate::support::*;

/// The handler has run by the time that this returns.
fn raise(signal: i32) {
    nix::sys::signal::raise(signal.try_into().unwrap()).unwrap();
}

#[test]
fn every_watcher_in_every_runtime_gets_its_own_signals() {
    alone(|| {
        let (ready, is_ready) = channel(1);
        let other = thread::spawn(move || {
            run(procs(1), || {
                let signals = notify(&[SIGHUP]).unwrap();
                ready.send(()).unwrap();
                signals.recv()
            })
        });
        run(procs(1), || {
            let (both, one) = (notify(&[SIGHUP, SIGUSR1]).unwrap(), notify(&[SIGUSR1]).unwrap());
            is_ready.recv().unwrap();
            [SIGHUP, SIGUSR1].into_iter().for_each(raise);
            let mut heard = [both.recv().unwrap(), both.recv().unwrap()];
            heard.sort();
            assert_eq!((heard, one.recv(), one.len()), ([SIGHUP, SIGUSR1], Ok(SIGUSR1), 0));
        });
        assert_eq!(other.join().unwrap(), Ok(SIGHUP));
    });
}

#[test]
fn a_flood_of_one_signal_merges_and_does_not_push_out_another() {
    alone(|| {
        run(procs(1), || {
            let (slow, quick) =
                (notify(&[SIGHUP, SIGTERM]).unwrap(), notify(&[SIGHUP, SIGTERM]).unwrap());
            for signal in [SIGHUP; 100].into_iter().chain([SIGTERM]) {
                raise(signal);
                assert_eq!(quick.recv(), Ok(signal));
            }
            assert_eq!(Vec::from_iter(slow.try_iter()), [SIGHUP, SIGTERM]);
            // More than a pipe holds, with nobody reading it.
            netpoller::blocking(|| (0..70_000).for_each(|_| raise(SIGHUP)));
            assert_eq!(slow.recv(), Ok(SIGHUP));
        });
    });
}

#[test]
fn the_signal_does_what_it_did_before_once_the_last_watcher_has_gone() {
    let output = output_of(|| {
        run(in_order(), || {
            let (first, second) = (notify(&[SIGTERM]).unwrap(), notify(&[SIGTERM]).unwrap());
            drop(first);
            raise(SIGTERM);
            drop(second);
            // That signal's byte is still in the pipe, and is not for a later watcher.
            let later = notify(&[SIGTERM]).unwrap();
            assert!(later.recv_timeout(ms(20)).is_err());
            drop(later);
            sleep_until(|| stats().unwrap().tasks == 1);
            println!("alive so far");
            raise(SIGTERM);
        });
    });
    if let Some(output) = output {
        assert_mentions(String::from_utf8_lossy(&output.stdout), "alive so far");
        assert_eq!(output.status.signal(), Some(SIGTERM));
    }
}

#[test]
fn a_child_inherits_no_mask_and_shutdown_disconnects() {
    alone(|| {
        let signals = run(procs(1), || {
            let signals = notify(&[SIGTERM]).unwrap();
            let status =
                Command::new("sh").args(["-c", "kill -TERM $$; sleep 5"]).status().unwrap();
            assert_eq!(status.signal(), Some(SIGTERM));
            signals
        });
        assert!(signals.recv().is_err());
    });
}

#[test]
fn what_cannot_be_caught_is_refused() {
    run(procs(1), || {
        for signals in [&[][..], &[SIGKILL], &[SIGSEGV], &[0], &[-1], &[1000]] {
            assert_eq!(kind(notify(signals)), ErrorKind::InvalidInput);
        }
    });
}

/// As another program would send it: to whichever thread has not blocked it.
fn send_to_ourselves(signal: i32) {
    kill(Pid::this(), Signal::try_from(signal).unwrap()).unwrap();
}

fn set_action(signal: Signal, handler: SigHandler) {
    // SAFETY: the tests' handlers make only atomic operations.
    unsafe { nix::sys::signal::signal(signal, handler) }.unwrap();
}

#[test]
fn a_program_that_was_started_with_a_signal_blocked_hears_it_while_it_watches() {
    // Every thread of the child inherits this.
    SigSet::from(Signal::SIGTERM).thread_block().unwrap();
    alone(|| {
        run(procs(2), || {
            for _ in 0..3 {
                // With nobody watching it is blocked, so it waits and does not end the program.
                send_to_ourselves(SIGTERM);
                let first = notify(&[SIGTERM]).unwrap();
                assert_eq!(first.recv(), Ok(SIGTERM));
                let second = notify(&[SIGTERM]).unwrap();
                drop(first);
                send_to_ourselves(SIGTERM);
                assert_eq!(second.recv(), Ok(SIGTERM));
            }
        });
    });
    SigSet::from(Signal::SIGTERM).thread_unblock().unwrap();
}

#[test]
fn an_ignored_signal_is_heard_while_it_is_watched_and_is_then_ignored_again() {
    alone(|| {
        for signal in [Signal::SIGHUP, Signal::SIGTERM] {
            set_action(signal, SigHandler::SigIgn);
            let script = format!("kill -{} $$", signal as i32);
            let ends_a_child =
                || !Command::new("sh").args(["-c", &script]).status().unwrap().success();
            run(procs(1), || {
                raise(signal as i32);
                let signals = notify(&[signal as i32]).unwrap();
                assert!(ends_a_child() && signals.is_empty());
                raise(signal as i32);
                assert_eq!(signals.recv(), Ok(signal as i32));
                drop(signals);
                raise(signal as i32);
                assert!(!ends_a_child());
            });
        }
    });
}

#[test]
fn an_earlier_handler_is_put_back_by_a_drop_a_refusal_and_a_shutdown() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: i32) {
        CALLS.fetch_add(1, SeqCst);
    }
    let calls_after_one_more = || {
        raise(SIGUSR1);
        CALLS.load(SeqCst)
    };
    alone(|| {
        set_action(Signal::SIGUSR1, SigHandler::Handler(count));
        let _outlives_its_runtime = run(procs(1), || {
            let signals = notify(&[SIGUSR1]).unwrap();
            assert_eq!(calls_after_one_more(), 0);
            drop(signals);
            assert_eq!(calls_after_one_more(), 1);
            notify(&[SIGUSR1, SIGKILL]).unwrap_err();
            assert_eq!(calls_after_one_more(), 2);
            notify(&[SIGUSR1]).unwrap()
        });
        assert_eq!(calls_after_one_more(), 3);
    });
}

#[test]
fn a_signal_that_is_named_twice_comes_once() {
    alone(|| {
        run(procs(1), || {
            for signal in [SIGHUP, SIGWINCH, SIGCONT] {
                let signals = notify(&[signal, signal, SIGUSR1]).unwrap();
                [signal, SIGUSR1].into_iter().for_each(raise);
                assert_eq!([signals.recv(), signals.recv()], [Ok(signal), Ok(SIGUSR1)]);
                assert!(signals.is_empty());
            }
        });
    });
}

#[test]
fn no_signal_is_lost_while_other_watchers_come_and_go() {
    alone(|| {
        run(procs(2), || {
            let signals = notify(&[SIGUSR1]).unwrap();
            let listener = netpoller::spawn(move || {
                for _ in 0..2000 {
                    send_to_ourselves(SIGUSR1);
                    assert_eq!(signals.recv(), Ok(SIGUSR1));
                }
            });
            while !listener.is_finished() {
                let _passing = notify(&[SIGUSR1, SIGHUP]).unwrap();
                yield_now();
            }
            listener.join().unwrap();
            sleep_until(|| stats().unwrap().tasks == 1);
        });
    });
}

#[test]
fn a_child_causes_one_sigchld_and_watching_it_does_not_take_the_status() {
    alone(|| {
        run(procs(1), || {
            let signals = notify(&[SIGCHLD]).unwrap();
            let child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
            assert!(signals.recv_timeout(ms(20)).is_err());
            assert!(child.wait_with_output().unwrap().status.success());
            assert_eq!(signals.recv(), Ok(SIGCHLD));
            assert!(signals.recv_timeout(ms(20)).is_err());
        });
    });
}
