//! Chapter 2: a thread for every client.

mod connection;
mod server;

use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    server::run(support::listen(&flags.addr));
}
