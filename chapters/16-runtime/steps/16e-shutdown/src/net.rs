//! Sockets whose calls park the task and not the thread.

mod net_fd;
mod tcp;

pub use tcp::{TcpListener, TcpStream};
