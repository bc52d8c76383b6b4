//! From names to addresses.

use std::io::{self, ErrorKind};
use std::mem;
use std::net::{SocketAddr, ToSocketAddrs};

use crate::blocking;

/// Tries `action` on each address in turn, and returns the first success or the last error.
pub fn each_address<A: ToSocketAddrs, T>(
    addresses: A,
    mut action: impl FnMut(SocketAddr) -> io::Result<T>,
) -> io::Result<T> {
    // `getaddrinfo` blocks. std gives no way to ask whether a type will call it, but those that do
    // return their answers in a `Vec`, and ready-made addresses come in iterators that own nothing.
    let may_block = mem::needs_drop::<A::Iter>();
    let addresses = if may_block {
        blocking(|| addresses.to_socket_addrs())
    } else {
        addresses.to_socket_addrs()
    };
    let mut last_error = None;
    for address in addresses? {
        match action(address) {
            Ok(value) => return Ok(value),
            Err(error) => last_error = Some(error),
        }
    }
    Err(last_error.unwrap_or_else(|| {
        io::Error::new(ErrorKind::InvalidInput, "could not resolve to any addresses")
    }))
}
