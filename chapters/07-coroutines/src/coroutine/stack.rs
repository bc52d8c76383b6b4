//! Memory for a coroutine to run on.
//!
//! ```text
//! low addresses                                    high addresses
//! | guard page |            <- grows this way     | first frame |
//! ^ base                                                    top ^
//! ```

use std::ffi::c_void;
use std::io;
use std::num::NonZero;
use std::ptr::NonNull;

use nix::sys::mman::{MapFlags, ProtFlags, mmap_anonymous, mprotect, munmap};

/// Only addresses are reserved. The kernel supplies memory a page at a time, on first touch.
const SIZE: usize = 256 * 1024;

/// The largest page on any of our targets, so a whole number of pages on all of them.
const GUARD: usize = 64 * 1024;

const TOTAL: NonZero<usize> = NonZero::new(GUARD + SIZE).unwrap();

/// A stack with a guard below it, so that overflow is a crash and not a neighbour's corruption.
pub struct Stack {
    base: NonNull<c_void>,
}

impl Stack {
    /// Maps a stack. With its guard that is two mappings, of the 65,530 that Linux allows.
    pub fn new() -> io::Result<Stack> {
        let read_write = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: the kernel picks the address, so nothing that exists is replaced.
        let base = unsafe { mmap_anonymous(None, TOTAL, read_write, MapFlags::MAP_PRIVATE) }?;
        let stack = Stack { base };
        // SAFETY: the guard lies inside the new mapping, which nothing uses yet.
        unsafe { mprotect(base, GUARD, ProtFlags::PROT_NONE) }?;
        Ok(stack)
    }

    /// Copies `frame` to the top, and returns the stack pointer that goes with it.
    pub fn preload(&mut self, frame: &[usize]) -> *mut usize {
        assert!(size_of_val(frame) <= SIZE);
        // SAFETY: the frame fits between the guard and the top, which is aligned to a page.
        unsafe {
            let top = self.base.as_ptr().byte_add(TOTAL.get()).cast::<usize>();
            let start = top.sub(frame.len());
            start.copy_from_nonoverlapping(frame.as_ptr(), frame.len());
            start
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever switched to it has promised to be done with it.
        unsafe { munmap(self.base, TOTAL.get()) }.expect("a whole mapping can be unmapped");
    }
}
