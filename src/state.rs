//! Layer 3: the things that are scheduled, and the state that a runtime's threads share. Nothing
//! here decides what runs next, or switches stacks.

pub mod clock;
pub mod global_queue;
pub mod netpoll;
pub mod poll_desc;
pub mod processor;
pub mod registry;
pub mod shared;
pub mod status;
pub mod task;
pub mod timers;
pub mod trace;
pub mod waker;
