//! Chapter 6: register once, and hear only of changes.

mod connection;
mod server;

use ch06_edge_triggered::poller;
use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    server::run(support::listen(&flags.addr)).unwrap_or_else(|error| support::fail(error));
}
