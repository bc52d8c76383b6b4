//! Chapter 16n: the same server, one step closer to the finished runtime.

mod clients;
mod connection;
mod server;

use ch16n_waits as runtime;
use runtime::signal::{self, SIGINT, SIGTERM};
use runtime::{Monitor, Runtime};
use support::{Flag, Flags, QuitSignal};

fn main() {
    let flags = Flags::parse(&[Flag::IdleTimeout, Flag::Procs, Flag::Trace]);
    let quit = QuitSignal::catch().unwrap_or_else(|error| support::fail(error));
    let mut runtime = Runtime::new().procs(flags.procs);
    if let Some(path) = &flags.trace {
        runtime = runtime.trace(path);
    }
    let serve = move || {
        let monitor = Monitor::current()?;
        // This one keeps its thread, since a dump is most wanted when no task can run.
        quit.report_with(move || monitor.dump())?;
        let signals = signal::notify(&[SIGINT, SIGTERM])?;
        // In here, so that the banner appears only once the runtime has started.
        server::run(support::listen(&flags.addr), flags.idle_timeout, signals)
    };
    // SAFETY: the server uses no thread-local, and holds nothing thread-bound while it waits.
    let outcome = unsafe { runtime.run(serve) };
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
