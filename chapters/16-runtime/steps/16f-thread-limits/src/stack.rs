//! Memory for a task to run on.

pub mod pool;
pub mod slab;

use std::sync::Arc;

use self::slab::StackSlab;
use crate::platform::memory::PAGE;

/// Only addresses are reserved. The kernel supplies memory a page at a time, on first touch.
pub const SIZE: usize = 256 * 1024;

/// The right to use one stack. Its slab stays mapped for as long as it lives.
pub struct Stack {
    slab: Arc<StackSlab>,
    index: usize,
}

impl Stack {
    /// Copies `frame` to the top, and returns the stack pointer that goes with it.
    pub fn preload(&mut self, frame: &[usize]) -> *mut usize {
        assert!(size_of_val(frame) <= *PAGE);
        // SAFETY: the stack is ours, the frame fits in it, and its top is aligned to a page.
        unsafe {
            let start = self.slab.guard(self.index + 1).cast::<usize>().as_ptr().sub(frame.len());
            start.copy_from_nonoverlapping(frame.as_ptr(), frame.len());
            start
        }
    }
}
