//! Counting what a runtime holds.

use std::io;

use crate::spawn::current_runtime;

/// What a runtime held a moment ago. A count that only ever grows is a leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Tasks that have not ended, the caller among them.
    pub tasks: usize,
    /// Sockets that are neither closed nor dropped.
    pub sockets: usize,
    /// Tasks and threads that are waiting for the poller to report on a socket.
    pub io_waiters: usize,
    /// Tasks that are parked with a deadline.
    pub timers: usize,
    /// Threads that run tasks. They are started on demand, and stay until shutdown.
    pub workers: usize,
}

/// Counts what the calling task's runtime holds. Outside a task it is an error.
pub fn stats() -> io::Result<Stats> {
    let shared = current_runtime("stats")?;
    Ok(Stats {
        tasks: shared.registry.count(),
        sockets: shared.netpoll.socket_count(),
        io_waiters: shared.netpoll.waiter_count(),
        timers: shared.netpoll.timers.count(),
        workers: shared.leases.lock().unwrap().len(),
    })
}
