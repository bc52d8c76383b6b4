//! Sockets whose calls park the task and not the thread.

pub(crate) mod net_fd;
pub(crate) mod nonblocking;
mod tcp;

pub use tcp::{TcpListener, TcpStream};
