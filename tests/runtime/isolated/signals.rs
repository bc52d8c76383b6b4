//! SIGPIPE and `EINTR` never reach the caller.

use std::io::ErrorKind::{BrokenPipe, ConnectionReset};
use std::io::{IoSlice, Read, Write};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use netpoller::net::UnixStream;
use netpoller::{sleep, spawn};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

use crate::child::alone;
use crate::support::*;

/// Without `SA_RESTART`, so that the signal interrupts system calls.
fn handle(signal: Signal, handler: SigHandler) {
    // SAFETY: the only handler that is passed here adds to an atomic.
    unsafe { sigaction(signal, &SigAction::new(handler, SaFlags::empty(), SigSet::empty())) }
        .unwrap();
}

#[test]
fn a_write_to_a_dead_peer_is_an_error_even_where_sigpipe_would_kill() {
    fn write_every_way(mut stream: impl Read + Write) {
        // The first error may be the reset itself.
        let first = stream.write_all(&vec![0; FLOOD]);
        assert!(matches!(kind(first), BrokenPipe | ConnectionReset));
        assert_eq!(kind(stream.write(&[0])), BrokenPipe);
        assert_eq!(kind(stream.write_vectored(&[IoSlice::new(&[0])])), BrokenPipe);
    }
    alone(|| {
        // Rust programs start with it ignored, but a library cannot count on that.
        handle(Signal::SIGPIPE, SigHandler::SigDfl);
        run(procs(1), || {
            let (stream, peer) = tcp_pair();
            reset(peer);
            write_every_way(stream);
            let (stream, peer) = UnixStream::pair().unwrap();
            drop(peer);
            write_every_way(stream);
        });
    });
}

#[test]
fn a_storm_of_signals_fails_no_call_and_shortens_no_sleep() {
    static SIGNALS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: libc::c_int) {
        SIGNALS.fetch_add(1, SeqCst);
    }
    alone(|| {
        handle(Signal::SIGUSR1, SigHandler::Handler(count));
        run(in_order(), || {
            // There is one worker, which both runs the tasks and sleeps in the poller.
            let (worker, done) = (this_thread(), Count::default());
            let its_done = done.clone();
            let storm = thread::spawn(move || {
                while its_done.get() == 0 {
                    // SAFETY: the worker outlives this thread, which it joins.
                    unsafe { libc::pthread_kill(worker as libc::pthread_t, libc::SIGUSR1) };
                    thread::sleep(ms(1) / 10);
                }
            });
            while SIGNALS.load(SeqCst) < 500 {
                let (mut stream, peer) = tcp_pair();
                let reader = spawn(move || read_byte(peer).unwrap());
                assert!(timed(|| sleep(ms(3))).1 >= ms(3));
                assert_eq!(stream.write(&[7]).unwrap(), 1);
                assert_eq!(reader.join().unwrap(), 7);
                // Unlike `read_exact`, this would pass an interruption on.
                assert_eq!(stream.read(&mut [0]).unwrap(), 0);
            }
            done.add();
            storm.join().unwrap();
        });
    });
}
