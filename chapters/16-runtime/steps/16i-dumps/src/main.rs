//! Chapter 16i: the same server, one step closer to the finished runtime.

mod clients;
mod connection;
mod server;

use ch16i_dumps as runtime;
use runtime::{Monitor, Runtime};
use support::{Flag, Flags, QuitSignal, StopSignal};

fn main() {
    let flags = Flags::parse(&[Flag::IdleTimeout, Flag::Procs]);
    let signal = StopSignal::catch().unwrap_or_else(|error| support::fail(error));
    let quit = QuitSignal::catch().unwrap_or_else(|error| support::fail(error));
    let runtime = Runtime::new().procs(flags.procs);
    let serve = move || {
        let monitor = Monitor::current()?;
        quit.report_with(move || monitor.dump())?;
        // In here, so that the banner appears only once the runtime has started.
        server::run(support::listen(&flags.addr), flags.idle_timeout, signal)
    };
    // SAFETY: the server uses no thread-local, and holds nothing thread-bound while it waits.
    let outcome = unsafe { runtime.run(serve) };
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
