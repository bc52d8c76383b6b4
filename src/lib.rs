//! A runtime in the manner of Go's: code that looks blocking, on epoll and kqueue.
//!
//! Each *task* (Go's G) has a small stack of its own. When a call would block, the task parks, and
//! its thread (an M) runs another. A *processor* (a P) is the right to run tasks, with a queue of
//! them.
//!
//! ```no_run
//! use netpoller::{Runtime, net::TcpListener};
//!
//! fn main() -> std::io::Result<()> {
//!     // SAFETY: these tasks use no thread-local and hold nothing thread-bound across a switch.
//!     unsafe { Runtime::new().run(serve) }?
//! }
//!
//! fn serve() -> std::io::Result<()> {
//!     let listener = TcpListener::bind("127.0.0.1:7878")?;
//!     loop {
//!         let Ok((conn, _)) = listener.accept() else {
//!             netpoller::sleep(std::time::Duration::from_millis(10)); // out of descriptors, say
//!             continue;
//!         };
//!         netpoller::spawn(move || std::io::copy(&mut &conn, &mut &conn));
//!     }
//! }
//! ```
//!
//! Tasks move between threads, which is why [`Runtime::run`] is `unsafe`. Read its contract first.
//!
//! # Reading the source
//!
//! The book builds every file, and has a map of them. Each folder imports only from those above it
//! here, except that a task points at its scheduler.
//!
//! | Folder | Holds |
//! |---|---|
//! | `platform` | the context switch, epoll and kqueue: whatever differs between systems |
//! | `clock`, `wait_list`, `housekeeper` | small things that many folders use |
//! | `stack` | slabs, the pool, overflow |
//! | `task` | a task, its waker, and the registry |
//! | `netpoll` | sockets' descriptors and timers |
//! | `threads` | the cap on threads, and those that are spare |
//! | `trace` | the record of what the scheduler does |
//! | `scheduler` | in this order: queues, processors, idling and sysmon; the worker; parking; `shutdown`; safe points; the semaphore |
//! | `net_fd` | the loop that makes any descriptor look blocking |
//! | `sync`, `net`, `io` and the files beside them | what programs call |
//! | `inspect`, `runtime` | the dump, the trace file, the builder |
//!
//! # The order of locks
//!
//! Whoever holds one of these takes only those on later lines. The first three lines may be held
//! across a park. The rest block a thread, and never are.
//!
//! | Lock | Notes |
//! |---|---|
//! | a program's own locks; standard input's; a socket's read or write lock | |
//! | `fork_lock`, the turn to start a child | skipped by a task that has a thread already |
//! | a permit for a thread | its holder may wait for a program's lock, which is why `max_threads` is a limit that a program can meet |
//! | the orphans; the watched signals | |
//! | a child process; a context's node | a parent node comes before its child |
//! | a channel; an alarm; the waiters of a semaphore, a condition, a group or a `RwLock`; a job's outcome | one at a time, and released before anyone is woken |
//! | the idle processors and workers | |
//! | the poller's descriptors; then its sockets, or macOS's `FORKING` | |
//! | a shard of timers or of the registry; the global queue; the reserve; the stack pool; the lists of threads and of leases; the users of `O_NONBLOCK`; the spare tasks; a socket's limits; a lease's clock | one at a time |

// Elsewhere the modules are left out, or their errors would hide the one that explains them.
cfg_if::cfg_if! {
    if #[cfg(all(
        any(target_os = "linux", target_os = "macos", target_os = "freebsd"),
        any(target_arch = "x86_64", target_arch = "aarch64"),
    ))] {
        mod blocking;
        mod clock;
        pub mod fs;
        mod housekeeper;
        mod inspect;
        pub mod io;
        mod job;
        pub mod net;
        mod net_fd;
        mod netpoll;
        mod nonblocking;
        mod platform;
        pub mod process;
        mod runtime;
        mod scheduler;
        mod scope;
        pub mod signal;
        mod spawn;
        mod stack;
        pub mod sync;
        mod task;
        mod threads;
        mod time;
        mod trace;
        mod wait_list;

        pub use blocking::blocking;
        pub use inspect::dump::{Monitor, dump};
        pub use inspect::stats::{Stats, stats};
        pub use runtime::Runtime;
        pub use scheduler::preempt::yield_now;
        pub use scope::{Scope, ScopedJoinHandle, scope};
        pub use spawn::{JoinHandle, spawn, try_spawn};
        pub use task::local::LocalKey;
        pub use time::sleep;
    } else {
        compile_error!(
            "netpoller needs Linux, macOS or FreeBSD on x86-64 or aarch64; on Windows, use WSL"
        );
    }
}
