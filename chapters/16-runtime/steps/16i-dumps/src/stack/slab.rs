//! Many guarded stacks in one mapping: `| guard | stack 0 | guard | stack 1 | ...`
//!
//! A guard made with `mprotect` splits the mapping, and Linux allows a process 65,530 of those. A
//! mark in the page table splits nothing. One page is guard enough, since Rust touches each page of
//! a large frame in turn.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, io};

use nix::errno::Errno;
use nix::sys::mman::{self, ProtFlags};

use crate::platform::memory::{self, PAGE};

/// Mappings that are left to the rest of the process. With none, `malloc` fails, and that aborts.
const SPARE_MAPPINGS: usize = 4096;

/// How many `mprotect` guards exist, in all runtimes. Relaxed, as it guards no other memory.
static PROTECTED_GUARDS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, PartialEq)]
pub enum Guards {
    PageTable,
    Mprotect,
}

impl Guards {
    /// The best kind that works here. An emulator may accept the advice and ignore it, so we ask
    /// the kernel to read from a guard, and see whether it can.
    pub fn best() -> Guards {
        let works = StackSlab::new(*PAGE, 1, Guards::PageTable).is_ok_and(|slab| {
            // SAFETY: the guard is either unreadable or zeros, which are an empty path.
            let status = unsafe { libc::access(slab.base.as_ptr().cast(), libc::F_OK) };
            Errno::result(status) == Err(Errno::EFAULT)
        });
        if works { Guards::PageTable } else { Guards::Mprotect }
    }
}

pub struct StackSlab {
    base: NonNull<c_void>,
    /// From one guard to the next.
    stride: usize,
    count: usize,
    guards: Guards,
}

// SAFETY: a mapping belongs to the process, not to a thread.
unsafe impl Send for StackSlab {}
// SAFETY: a shared slab only gives out addresses.
unsafe impl Sync for StackSlab {}

impl StackSlab {
    /// Reserves addresses for `count` stacks of `stack_size`, a whole number of pages.
    pub fn new(stack_size: usize, count: usize, guards: Guards) -> io::Result<StackSlab> {
        let stride = *PAGE + stack_size;
        let no_addresses = |errno| out_of("address space (ulimit -v, vm.max_map_count)", errno);
        let no_mappings = |errno| out_of("mappings (vm.max_map_count)", errno);
        let base = memory::map(count * stride).map_err(no_addresses)?;
        let slab = StackSlab { base, stride, count, guards };
        if guards == Guards::Mprotect
            && PROTECTED_GUARDS.fetch_add(count, Relaxed) + count > max_protected_guards()
        {
            return Err(no_mappings(Errno::ENOMEM));
        }
        memory::check_headroom().map_err(no_addresses)?;
        (0..count).try_for_each(|index| slab.install_guard(index, guards)).map_err(no_mappings)?;
        Ok(slab)
    }

    /// Where one stack's guard begins, which is the top of the stack before it.
    pub fn guard(&self, index: usize) -> NonNull<c_void> {
        assert!(index <= self.count);
        // SAFETY: that is inside the mapping, or just past its end.
        unsafe { self.base.byte_add(index * self.stride) }
    }

    fn install_guard(&self, index: usize, guards: Guards) -> nix::Result<()> {
        // SAFETY: the page is in our new mapping, which nothing uses yet.
        unsafe {
            match guards {
                Guards::PageTable => memory::mark_guard(self.guard(index)),
                Guards::Mprotect => mman::mprotect(self.guard(index), *PAGE, ProtFlags::PROT_NONE),
            }
        }
    }
}

impl Drop for StackSlab {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and no `Stack` is left in it. A failure only leaks it.
        let _ = unsafe { mman::munmap(self.base, self.count * self.stride) };
        if self.guards == Guards::Mprotect {
            PROTECTED_GUARDS.fetch_sub(self.count, Relaxed);
        }
    }
}

/// Each costs two mappings. Only Linux has the file, and only Linux has the limit. A failure is not
/// remembered, since it may be for want of a descriptor.
fn max_protected_guards() -> usize {
    static MAX: OnceLock<usize> = OnceLock::new();
    let read = || {
        let text = fs::read_to_string("/proc/sys/vm/max_map_count").ok()?;
        let mappings: usize = text.trim().parse().ok()?;
        Some(MAX.get_or_init(|| mappings.saturating_sub(SPARE_MAPPINGS) / 2))
    };
    MAX.get().or_else(read).copied().unwrap_or(usize::MAX)
}

fn out_of(resource: &str, errno: Errno) -> io::Error {
    let message = format!("netpoller: no stack for a new task: out of {resource}: {errno}");
    io::Error::new(io::ErrorKind::OutOfMemory, message)
}
