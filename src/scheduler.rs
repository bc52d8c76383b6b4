//! Layer 4: what runs next, and on which thread.
//!
//! A task never switches straight to another. It switches to its worker's own stack and says why,
//! and the worker acts on that: only then is the task's stack free for another thread to resume.

pub mod call;
pub mod current;
pub mod life;
pub mod park;
pub mod permit;
pub mod ready;
mod search;
pub mod shutdown;
pub mod sysmon;
pub mod worker;
