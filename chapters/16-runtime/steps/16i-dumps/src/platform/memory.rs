//! Pages for stacks.

use std::ffi::c_void;
use std::num::NonZero;
use std::ptr::NonNull;
use std::sync::LazyLock;

use nix::errno::Errno;
use nix::sys::mman::{self, MapFlags, MmapAdvise, ProtFlags};
use nix::unistd::{SysconfVar, sysconf};

pub static PAGE: LazyLock<usize> = LazyLock::new(|| {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().expect("every system has a page size") as usize
});

/// Reserves addresses. Nearly all are never touched, so they should not count as memory.
pub fn map(length: usize) -> nix::Result<NonNull<c_void>> {
    let flags = MapFlags::MAP_PRIVATE;
    #[cfg(target_os = "linux")]
    let flags = flags | MapFlags::MAP_NORESERVE;
    let (size, access) = (NonZero::new(length), ProtFlags::PROT_READ | ProtFlags::PROT_WRITE);
    // SAFETY: the kernel picks the address, so nothing that exists is replaced.
    let base = unsafe { mman::mmap_anonymous(None, size.ok_or(Errno::EINVAL)?, access, flags) }?;
    // SAFETY: this advice changes no contents. With huge pages, one stack would commit 2 MiB.
    #[cfg(target_os = "linux")]
    let _ = unsafe { mman::madvise(base, length, mman::MmapAdvise::MADV_NOHUGEPAGE) };
    Ok(base)
}

/// Marks a page as a guard in the page table, which Linux can do from 6.13.
///
/// # Safety
///
/// The page must be mapped, and unused.
pub unsafe fn mark_guard(page: NonNull<c_void>) -> nix::Result<()> {
    const MADV_GUARD_INSTALL: libc::c_int = 102;
    if cfg!(not(target_os = "linux")) {
        return Err(Errno::ENOSYS);
    }
    // SAFETY: our caller has promised.
    Errno::result(unsafe { libc::madvise(page.as_ptr(), *PAGE, MADV_GUARD_INSTALL) }).map(drop)
}

/// Lets the kernel have some pages back. Their addresses stay ours.
///
/// # Safety
///
/// They must be mapped, and nothing may be living in them.
pub unsafe fn discard(start: NonNull<c_void>, length: usize) {
    // On the BSDs `MADV_DONTNEED` keeps the contents, and so the pages.
    let advice =
        if cfg!(target_os = "linux") { MmapAdvise::MADV_DONTNEED } else { MmapAdvise::MADV_FREE };
    // SAFETY: our caller has promised. It is only advice, so nothing depends on its success.
    let _ = unsafe { mman::madvise(start, length, advice) };
}

/// Fails if addresses are running out. We can be told no and carry on, but a `malloc` that is told
/// no aborts the process, so we leave the last of them alone.
pub fn check_headroom() -> nix::Result<()> {
    const HEADROOM: usize = 8 << 20;
    let base = map(HEADROOM)?;
    // SAFETY: we have just mapped it, and nobody else knows where.
    let _ = unsafe { mman::munmap(base, HEADROOM) };
    Ok(())
}
