//! Chapter 15a: the same server, on a runtime whose tasks can wait for each other.

mod connection;
mod server;

use ch15a_plain_channels as runtime;
use support::{Flag, Flags};

fn main() {
    let flags = Flags::parse(&[Flag::IdleTimeout, Flag::Procs]);
    let listener = support::listen(&flags.addr);
    let serve = move || server::run(listener, flags.idle_timeout);
    // SAFETY: the server uses no thread-local, and holds nothing thread-bound while it waits.
    let outcome = unsafe { runtime::run(flags.procs, serve) };
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
