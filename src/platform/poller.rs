//! epoll and kqueue, edge-triggered. Each back end has a `Poller` and an `Events`, and promises:
//!
//! - `add` watches both directions until `remove`. A socket that is ready already is reported.
//! - A hang-up or an error is reported as readiness. The system call says which it was.
//! - `wait` may return early, and with nothing. It takes timeouts finer than a millisecond.
//! - Any number of threads may `wait` with a zero timeout, and at most one with any other.
//! - `interrupt` ends that one's wait, or else its next. The others never use the interrupt up.

#[cfg(all(target_os = "linux", not(kqueue_model)))]
mod epoll;
#[cfg(all(target_os = "linux", not(kqueue_model)))]
pub use epoll::{Events, Poller};

#[cfg(any(not(target_os = "linux"), kqueue_model))]
mod kqueue;
#[cfg(any(not(target_os = "linux"), kqueue_model))]
pub use kqueue::{Events, Poller};

// Mounted and not depended on, because a published crate cannot depend on a path.
#[cfg(kqueue_model)]
#[path = "../../lab/kqueue-model/src/lib.rs"]
#[allow(dead_code, reason = "the model offers more than this back end uses")]
mod kqueue_model;

use std::env;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::LazyLock;
use std::time::Duration;

/// The most events that one wait returns: half a run queue, so that they fit in it.
const MAX_EVENTS: usize = 128;

/// Both kernels refuse timeouts past some size, so a longer wait ends early.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// The caller's name for a socket. The two highest values belong to the back ends.
pub type Token = u64;

/// News that a call on some socket is worth trying.
pub struct Event {
    pub token: Token,
    pub readable: bool,
    pub writable: bool,
    /// Whether there may be more to it than data and room: a FIN, an error or urgent data.
    pub is_odd: bool,
}

/// Prints a line for each registration call, if the environment asks for that.
fn log_registration(change: &str, socket: BorrowedFd) {
    static WANTED: LazyLock<bool> =
        LazyLock::new(|| env::var_os("NETPOLLER_LOG_REGISTRATIONS").is_some());
    if *WANTED {
        let line = format!("poller: {change} fd {}\n", socket.as_raw_fd());
        let _ = io::stderr().write_all(line.as_bytes());
    }
}
