//! Many guarded stacks in one mapping.
//!
//! ```text
//! | guard | stack 0 | guard | stack 1 | ... | guard | stack 63 |
//! ```
//!
//! A guard made with `mprotect` splits the mapping, and Linux allows a process 65,530 of those. Since
//! 6.13 it can instead mark a page as a guard in the page table, which splits nothing.

use std::ffi::c_void;
use std::num::NonZero;
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, io};

use nix::errno::Errno;
use nix::sys::mman::{self, MapFlags, MmapAdvise, ProtFlags};
use nix::unistd::{SysconfVar, sysconf};

/// One page is guard enough: Rust touches each page of a large frame in turn, so none can jump it.
pub static PAGE: LazyLock<usize> = LazyLock::new(|| {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().expect("every system has a page size") as usize
});

/// Linux's `MADV_GUARD_INSTALL`.
const GUARD_INSTALL: libc::c_int = 102;

/// Mappings that are left to the rest of the process. With none, `malloc` fails, and that aborts.
const SPARE_MAPPINGS: usize = 4096;

/// How many `mprotect` guards exist, in all runtimes. Relaxed, as it guards no other memory.
static PROTECTED_GUARDS: AtomicUsize = AtomicUsize::new(0);

/// How a guard page is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Guards {
    PageTable,
    Mprotect,
}

impl Guards {
    /// The best kind that works here. An emulator may accept the advice and ignore it, so we ask
    /// the kernel to read from a guard, and see whether it can.
    pub fn best() -> Guards {
        let faults = |slab: StackSlab| {
            // SAFETY: the guard is either unreadable or zeros, which are an empty path.
            Errno::result(unsafe { libc::access(slab.base.as_ptr().cast(), libc::F_OK) })
                == Err(Errno::EFAULT)
        };
        let works = cfg!(target_os = "linux")
            && StackSlab::new(*PAGE, 1, Guards::PageTable).is_ok_and(faults);
        if works { Guards::PageTable } else { Guards::Mprotect }
    }
}

pub struct StackSlab {
    base: NonNull<c_void>,
    stack_size: usize,
    count: usize,
    guards: Guards,
}

// SAFETY: a mapping belongs to the process, not to a thread.
unsafe impl Send for StackSlab {}

impl StackSlab {
    /// Reserves addresses for `count` stacks of `stack_size`, a whole number of pages.
    pub fn new(stack_size: usize, count: usize, guards: Guards) -> io::Result<StackSlab> {
        let length = NonZero::new(count * (*PAGE + stack_size)).expect("a slab holds a stack");
        let read_write = ProtFlags::PROT_READ | ProtFlags::PROT_WRITE;
        // SAFETY: the kernel picks the address, so nothing that exists is replaced.
        let base = unsafe { mman::mmap_anonymous(None, length, read_write, os::FLAGS) }
            .map_err(|errno| out_of("address space (ulimit -v, vm.max_map_count)", errno))?;
        let slab = StackSlab { base, stack_size, count, guards };

        if guards == Guards::Mprotect
            && PROTECTED_GUARDS.fetch_add(count, Relaxed) + count > max_protected_guards()
        {
            return Err(out_of("mappings (vm.max_map_count)", Errno::ENOMEM));
        }
        os::refuse_huge_pages(base, length.get());
        (0..count).try_for_each(|index| slab.install_guard(index))?;
        Ok(slab)
    }

    /// The address just past the highest byte of a stack.
    pub fn top(&self, index: usize) -> NonNull<c_void> {
        self.guard(index + 1)
    }

    /// Lets the kernel have a stack's pages back. Its guard stays.
    ///
    /// # Safety
    ///
    /// Nothing may be living on that stack.
    pub unsafe fn forget_contents(&self, index: usize) {
        // SAFETY: the range is one whole stack, and the caller says that it is unused. This is only
        // advice, so nothing depends on its success.
        let _ = unsafe {
            mman::madvise(self.guard(index).byte_add(*PAGE), self.stack_size, os::FREE_PAGES)
        };
    }

    fn guard(&self, index: usize) -> NonNull<c_void> {
        assert!(index <= self.count);
        // SAFETY: that is inside the mapping, or just past its end.
        unsafe { self.base.byte_add(index * (*PAGE + self.stack_size)) }
    }

    fn install_guard(&self, index: usize) -> io::Result<()> {
        let page = self.guard(index);
        match self.guards {
            Guards::PageTable => {
                // SAFETY: the page is in our new mapping, which nothing uses yet.
                let status = unsafe { libc::madvise(page.as_ptr(), *PAGE, GUARD_INSTALL) };
                Errno::result(status).map(drop).map_err(|errno| out_of("page tables", errno))
            }
            // SAFETY: as above.
            Guards::Mprotect => unsafe { mman::mprotect(page, *PAGE, ProtFlags::PROT_NONE) }
                .map_err(|errno| out_of("mappings (vm.max_map_count)", errno)),
        }
    }
}

impl Drop for StackSlab {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and the pool drops a slab only when no stack of it is out.
        // A failure, for want of a mapping to split a merged one with, only leaks it.
        let _ = unsafe { mman::munmap(self.base, self.count * (*PAGE + self.stack_size)) };
        if self.guards == Guards::Mprotect {
            PROTECTED_GUARDS.fetch_sub(self.count, Relaxed);
        }
    }
}

/// Each costs two mappings. Only Linux has the file, and only Linux has the limit.
fn max_protected_guards() -> usize {
    static MAX: LazyLock<Option<usize>> = LazyLock::new(|| {
        let mappings: usize =
            fs::read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok()?;
        Some(mappings.saturating_sub(SPARE_MAPPINGS) / 2)
    });
    MAX.unwrap_or(usize::MAX)
}

fn out_of(resource: &str, errno: Errno) -> io::Error {
    let message = format!("netpoller: no stack for a new task: out of {resource}: {errno}");
    io::Error::new(io::ErrorKind::OutOfMemory, message)
}

#[cfg(target_os = "linux")]
mod os {
    use super::{MapFlags, MmapAdvise, NonNull, c_void, mman};

    /// Nearly all of these addresses are never touched, so they should not count as memory.
    pub const FLAGS: MapFlags = MapFlags::MAP_PRIVATE.union(MapFlags::MAP_NORESERVE);
    pub const FREE_PAGES: MmapAdvise = MmapAdvise::MADV_DONTNEED;

    /// With huge pages, touching one stack would commit 2 MiB.
    pub fn refuse_huge_pages(base: NonNull<c_void>, length: usize) {
        // SAFETY: this advice changes no contents. A kernel without huge pages refuses it.
        let _ = unsafe { mman::madvise(base, length, MmapAdvise::MADV_NOHUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use super::{MapFlags, MmapAdvise, NonNull, c_void};

    pub const FLAGS: MapFlags = MapFlags::MAP_PRIVATE;
    /// Here `MADV_DONTNEED` keeps the contents, and so the pages.
    pub const FREE_PAGES: MmapAdvise = MmapAdvise::MADV_FREE;

    /// These kernels make a huge page only where all of it is in use.
    pub fn refuse_huge_pages(_base: NonNull<c_void>, _length: usize) {}
}
