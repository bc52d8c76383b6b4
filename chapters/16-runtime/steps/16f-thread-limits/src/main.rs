//! Chapter 16f: the same server, one step closer to the finished runtime.

mod clients;
mod connection;
mod server;

use ch16f_thread_limits as runtime;
use support::{Flag, Flags, StopSignal};

fn main() {
    let flags = Flags::parse(&[Flag::IdleTimeout, Flag::Procs]);
    let signal = StopSignal::catch().unwrap_or_else(|error| support::fail(error));
    let listener = support::listen(&flags.addr);
    let serve = move || server::run(listener, flags.idle_timeout, signal);
    // SAFETY: the server uses no thread-local, and holds nothing thread-bound while it waits.
    let outcome = unsafe { runtime::Runtime::new().procs(flags.procs).run(serve) };
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
