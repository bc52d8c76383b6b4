//! Chapter 7: a stack for every client, and one thread to switch between them.

mod connection;
mod server;

use ch07_coroutines as runtime;
use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    let listener = support::listen(&flags.addr);
    let outcome = runtime::run(move || server::run(listener));
    outcome.flatten().unwrap_or_else(|error| support::fail(error));
}
