//! Sockets whose calls park the task and not the thread.

pub(crate) mod net_fd;
mod tcp;

pub use tcp::{TcpListener, TcpStream};
