//! Chapter 3: one thread, and sockets that refuse to wait.

mod connection;
mod server;

use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    server::run(support::listen(&flags.addr)).unwrap_or_else(|error| support::fail(error));
}
