//! Chapter 4: sleep in `poll(2)` until some socket is ready.

mod connection;
mod server;

use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    server::run(support::listen(&flags.addr)).unwrap_or_else(|error| support::fail(error));
}
