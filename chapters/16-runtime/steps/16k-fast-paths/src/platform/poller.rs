//! One small interface over Linux's epoll and the BSDs' kqueue. Each back end promises:
//!
//! - `add` watches both directions, edge-triggered. A socket that is ready already is reported.
//! - `wait` may return early, and with nothing. It takes timeouts finer than a millisecond.
//! - Any number of threads may `wait` with a zero timeout, and at most one with any other.
//! - `interrupt` ends that one's wait, or else its next. The others never use the interrupt up.

#[cfg(all(target_os = "linux", not(kqueue_model)))]
mod epoll;
#[cfg(all(target_os = "linux", not(kqueue_model)))]
pub use epoll::Poller;

#[cfg(any(not(target_os = "linux"), kqueue_model))]
mod kqueue;
#[cfg(any(not(target_os = "linux"), kqueue_model))]
pub use kqueue::Poller;

use std::time::Duration;

use support::log_registration;

/// The most events that one wait returns. The kernel keeps the rest for the next.
const MAX_EVENTS: usize = 128;

/// Both kernels refuse timeouts past some size, so a longer wait ends early with no events.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// A number that we choose for a socket. The two highest belong to the back ends.
pub type Token = u64;

/// News that a call on some socket is worth trying.
pub struct Event {
    pub token: Token,
    pub readable: bool,
    pub writable: bool,
    /// Whether there may be more to it than data and room: a FIN, an error or urgent data.
    pub is_exceptional: bool,
}
