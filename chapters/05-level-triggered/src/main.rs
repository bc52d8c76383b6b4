//! Chapter 5: tell the kernel once, with epoll or kqueue.

mod connection;
mod server;

use ch05_level_triggered::poller;
use support::Flags;

fn main() {
    let flags = Flags::parse(&[]);
    server::run(support::listen(&flags.addr)).unwrap_or_else(|error| support::fail(error));
}
