//! One small interface over Linux's epoll and the BSDs' kqueue.
//!
//! Both keep a list of watched sockets inside the kernel, and a second list of those that are
//! ready. Waiting reads the second list, so idle sockets cost nothing.
//!
//! This poller is level-triggered: every wait reports a socket for as long as it is ready.

#[cfg(all(target_os = "linux", not(kqueue_model)))]
mod epoll;
#[cfg(all(target_os = "linux", not(kqueue_model)))]
pub use epoll::Poller;

#[cfg(any(not(target_os = "linux"), kqueue_model))]
mod kqueue;
#[cfg(any(not(target_os = "linux"), kqueue_model))]
pub use kqueue::Poller;

use std::time::Duration;

/// The most events that one wait returns. The kernel keeps the rest for the next.
const MAX_EVENTS: usize = 128;

/// Both kernels refuse timeouts past some size, so a longer wait ends early with no events.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// A number that we choose for a socket, and that the kernel hands back with each of its events.
///
/// The descriptor's own number would be a poor choice. It is reused as soon as it is closed, so
/// an event that was already fetched could be taken for news of the next client.
pub type Token = u64;

/// What a socket is being watched for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interest {
    /// Bytes to read, or a client to accept.
    Read,
    /// Room to write.
    Write,
}

/// News that a call on some socket is worth trying.
///
/// A hang-up or an error is reported as readiness too. Bytes may still be buffered behind a
/// hang-up, so only the read or write itself can say what has happened.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// Which socket.
    pub token: Token,
    /// A read, or an accept, is worth trying.
    pub readable: bool,
    /// A write is worth trying.
    pub writable: bool,
}
