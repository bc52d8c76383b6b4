//! Ctrl-\.

use std::io::{self, Write};
use std::thread;

use signal_hook::consts::SIGQUIT;
use signal_hook::iterator::Signals;

/// Catches SIGQUIT, which would otherwise end the process.
pub struct QuitSignal(Signals);

impl QuitSignal {
    /// Installs the handler. A signal that arrives before `report_with` is kept for it.
    pub fn catch() -> io::Result<QuitSignal> {
        Signals::new([SIGQUIT]).map(QuitSignal)
    }

    /// Starts a thread that prints `report()` on stderr for each signal.
    pub fn report_with(mut self, report: impl Fn() -> String + Send + 'static) -> io::Result<()> {
        let answer = move || {
            self.0.forever().for_each(|_| drop(io::stderr().write_all(report().as_bytes())))
        };
        thread::Builder::new().name("sigquit".to_owned()).spawn(answer).map(drop)
    }
}
