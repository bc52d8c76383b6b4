//! The checks for exercise 16a.2. A stand-in for `mark_guard` plays three kinds of kernel.

use exercise_kit::{Result, ensure};

use crate::platform::memory::{KERNEL, Kernel};
use crate::slab::Guards;

#[allow(dead_code, reason = "each exercise uses a part")]
#[path = "../src/stack/slab.rs"]
mod slab;

#[allow(dead_code, reason = "the stand-in has its own `mark_guard`")]
#[path = "../src/platform/memory.rs"]
mod real_memory;

mod platform {
    pub mod memory {
        use std::cell::Cell;
        use std::ffi::c_void;
        use std::ptr::NonNull;

        use nix::errno::Errno;
        use nix::sys::mman::{ProtFlags, mprotect};

        pub use crate::real_memory::{PAGE, map};

        #[derive(Clone, Copy)]
        pub enum Kernel {
            Obeys,
            Refuses,
            Ignores,
        }

        thread_local! {
            pub static KERNEL: Cell<Kernel> = const { Cell::new(Kernel::Obeys) };
        }

        pub unsafe fn mark_guard(page: NonNull<c_void>) -> nix::Result<()> {
            match KERNEL.get() {
                // SAFETY: our caller has promised that the page is unused.
                Kernel::Obeys => unsafe { mprotect(page, *PAGE, ProtFlags::PROT_NONE) },
                Kernel::Refuses => Err(Errno::EINVAL),
                Kernel::Ignores => Ok(()),
            }
        }
    }
}

/// On a recent Linux the advice makes a guard, and `mprotect` would bring back the limit of 32,000 tasks.
#[test]
fn guards_that_work_are_used() -> Result<()> {
    ensure!(marks_the_page_table(Kernel::Obeys), "`mprotect` was chosen with no need");
    Ok(())
}

/// An old Linux answers `EINVAL`.
#[test]
fn advice_that_is_refused_is_not_relied_on() -> Result<()> {
    ensure!(!marks_the_page_table(Kernel::Refuses), "no stack could ever be made");
    Ok(())
}

/// Here the call succeeds, and the page stays as it was.
#[test]
fn advice_that_is_ignored_is_not_relied_on() -> Result<()> {
    ensure!(!marks_the_page_table(Kernel::Ignores), "the stacks would have no guards at all");
    Ok(())
}

fn marks_the_page_table(kernel: Kernel) -> bool {
    KERNEL.set(kernel);
    matches!(Guards::best(), Guards::PageTable)
}
