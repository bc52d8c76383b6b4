//! Chapter 1: accept a client, read a line, write it back.

mod connection;
mod server;

use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    server::run(support::listen(&flags.addr));
}
