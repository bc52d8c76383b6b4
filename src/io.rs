//! Descriptors that are not sockets.

mod pipe;
mod pollable;
mod stdin;

pub use pipe::{PipeReader, PipeWriter, pipe};
pub use pollable::Pollable;
pub use stdin::{Stdin, stdin};

pub(crate) use pollable::as_file;
