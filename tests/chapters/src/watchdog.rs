//! A test that hangs must fail, and say so.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

/// Each step of a check has its own, shorter limit, and a better message. This is the last resort.
const LIMIT: Duration = Duration::from_secs(180);

/// Runs `test`, and fails if it panics or does not end. An abandoned test's servers die with
/// this process.
pub fn under_watchdog(test: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    within(LIMIT, test)
}

fn within(limit: Duration, test: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    let (sender, outcome) = mpsc::channel();
    thread::spawn(move || drop(sender.send(test())));
    match outcome.recv_timeout(limit) {
        Ok(outcome) => outcome,
        Err(RecvTimeoutError::Timeout) => bail!("still not finished after {limit:?}"),
        Err(RecvTimeoutError::Disconnected) => bail!("the test panicked"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hang_a_panic_and_an_error_are_all_failures() {
        let (_held, never) = mpsc::channel::<()>();
        let message = |outcome: Result<()>| outcome.unwrap_err().to_string();
        let hang = within(Duration::from_millis(1), move || Ok(never.recv()?));
        assert!(message(hang).contains("not finished"));
        assert!(message(under_watchdog(|| panic!("on purpose"))).contains("panicked"));
        assert_eq!(message(under_watchdog(|| bail!("wrong"))), "wrong");
    }
}
