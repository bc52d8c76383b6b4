//! Chapter 16m: the same server, one step closer to the finished runtime.

mod clients;
mod connection;
mod server;

use ch16m_locks as runtime;
use runtime::{Monitor, Runtime};
use support::{Flag, Flags, QuitSignal, StopSignal};

fn main() {
    let flags = Flags::parse(&[Flag::IdleTimeout, Flag::Procs, Flag::Trace]);
    let signal = StopSignal::catch().unwrap_or_else(|error| support::fail(error));
    let quit = QuitSignal::catch().unwrap_or_else(|error| support::fail(error));
    let mut runtime = Runtime::new().procs(flags.procs);
    if let Some(path) = &flags.trace {
        runtime = runtime.trace(path);
    }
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
