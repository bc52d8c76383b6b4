//! Ctrl-C and `kill`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;

/// Catches the first SIGINT or SIGTERM. A second one ends the process at once, as usual.
pub struct StopSignal(Signals);

impl StopSignal {
    /// Installs the handlers. A signal that arrives before [`wait`](Self::wait) is kept for it.
    pub fn catch() -> io::Result<StopSignal> {
        let caught_one = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // Handlers run in this order, so the first signal finds the flag still clear.
            flag::register_conditional_default(signal, caught_one.clone())?;
            flag::register(signal, caught_one.clone())?;
        }
        Signals::new([SIGINT, SIGTERM]).map(StopSignal)
    }

    /// Blocks the calling thread until the signal has arrived.
    pub fn wait(mut self) {
        self.0.forever().next();
    }
}
