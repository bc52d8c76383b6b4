//! Counting what a runtime holds.

use std::io;

use crate::scheduler;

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
    /// Threads that run tasks. They are started on demand, and end after some seconds to spare.
    pub workers: usize,
}

/// Counts what the calling task's runtime holds. Outside a task it is an error.
pub fn stats() -> io::Result<Stats> {
    let scheduler = scheduler::current("stats")?;
    Ok(Stats {
        tasks: scheduler.registry.count(),
        sockets: scheduler.netpoll.socket_count(),
        io_waiters: scheduler.netpoll.waiter_count(),
        timers: scheduler.netpoll.timer_count(),
        workers: scheduler.worker_count(),
    })
}
