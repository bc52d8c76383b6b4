//! Chapter 8: a task that must wait leaves the run queue, and the poller brings it back.

mod connection;
mod server;

use ch08_park_unpark as runtime;
use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    let listener = support::listen(&flags.addr);
    let outcome = runtime::run(move || server::run(listener));
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
