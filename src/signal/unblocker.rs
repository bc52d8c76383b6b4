//! A signal goes only to a thread that has not blocked it. Threads inherit their masks, so in a
//! program that was started with one blocked, every thread has it blocked. We add one that does not.

use std::io;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use nix::sys::signal::{SigSet, Signal};

/// That thread. Dropping this ends it, and the signal is blocked again.
pub struct Unblocker(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Unblocker {
    pub fn if_blocked(signal: Signal) -> io::Result<Option<Unblocker>> {
        if !SigSet::thread_get_mask()?.contains(signal) {
            return Ok(None);
        }
        let (keep_going, told_to_end) = mpsc::channel();
        let thread = thread::Builder::new().name("signals".into()).spawn(move || {
            SigSet::from(signal).thread_unblock().expect("the set is valid");
            let _ = told_to_end.recv();
        })?;
        Ok(Some(Unblocker(Some((keep_going, thread)))))
    }
}

impl Drop for Unblocker {
    fn drop(&mut self) {
        if let Some((keep_going, thread)) = self.0.take() {
            drop(keep_going);
            let _ = thread.join();
        }
    }
}
