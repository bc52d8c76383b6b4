//! Layer 2: data structures that know nothing of tasks, stacks or sockets.
//!
//! Those that threads share take their atomics and locks from `primitives`. The model checker in
//! `tests/loom` compiles the very same files against its own `primitives`.

pub mod idle;
pub mod lease;
pub mod park_word;
pub mod run_queue;
pub mod semaphore;
pub mod timer_heap;
pub mod wait_list;
pub mod wait_slot;
pub mod word;

mod primitives {
    pub use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize, fence};
    pub use std::sync::{Arc, Condvar, Mutex, MutexGuard};

    /// How many items a run queue's ring holds.
    pub const RING_CAPACITY: usize = 256;
}
