//! Chapter 9: the poller's timeout becomes timers, sleep and deadlines.

mod connection;
mod server;

use ch09_timers as runtime;
use support::{Flag, Flags};

fn main() {
    let flags = Flags::parse(&[Flag::IdleTimeout]);
    let listener = support::listen(&flags.addr);
    let outcome = runtime::run(move || server::run(listener, flags.idle_timeout));
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
