//! Descriptors that are not sockets.

mod pipe;
mod pollable;

pub use pipe::{PipeReader, PipeWriter, pipe};
pub use pollable::Pollable;

pub(crate) use pollable::as_file;
