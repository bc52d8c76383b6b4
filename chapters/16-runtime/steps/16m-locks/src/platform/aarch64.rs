//! The context switch on aarch64.
//!
//! Chapter 7's switch is a function, and saves all twenty registers that a function must preserve.
//! This one is inlined, and tells the compiler that it destroys them, so only those in use are
//! saved. The compiler will not give up x19 and x29, so we keep those. x18 belongs to the OS.
//!
//! ```text
//! stack pointer -> | x19 | x29 | where to resume | padding, to a multiple of 16 | older frames ...
//! ```

use std::arch::{asm, naked_asm};

/// Stops this stack, stores its stack pointer in `save`, and carries on with the stack at `load`.
/// It returns when someone switches back to what was saved.
///
/// # Safety
///
/// `save` must be writable. `load` must point at a [`first_frame`] on top of a stack, or have been
/// saved by this function. It may be loaded once, and its stack must stay mapped while it runs.
#[inline(always)]
pub unsafe fn switch(save: *mut *mut usize, load: *mut usize) {
    // SAFETY: when control comes back to the label, the stack pointer and the two saved registers
    // are as they were, and every other register is declared lost.
    unsafe {
        asm!(
            "stp x19, x29, [sp, #-32]!",
            "adr x9, 2f",
            "str x9, [sp, #16]",
            // sp cannot be stored directly, so it goes by x9.
            "mov x9, sp",
            "str x9, [x0]",
            "mov sp, x1",
            "ldr x16, [sp, #16]",
            "br x16",
            "2:",
            // `bti j`, spelled for any assembler: where branch protection is on, a jump must land
            // on one. Elsewhere it does nothing.
            "hint #36",
            "ldp x19, x29, [sp], #32",
            in("x0") save,
            in("x1") load,
            out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
            out("x25") _, out("x26") _, out("x27") _, out("x28") _,
            // This covers x30 and all the vector registers, d8 to d15 among them.
            clobber_abi("C"),
        );
    }
}

/// Forges a stopped stack, such that [`switch`] arrives at the start of `entry`.
pub fn first_frame(entry: extern "C" fn() -> !) -> [usize; 4] {
    [entry as usize, 0, trampoline as *const () as usize, 0]
}

/// Pops the first frame and jumps to its first word, with zero for a frame pointer and for a return
/// address. Those end a backtrace.
#[unsafe(naked)]
unsafe extern "C" fn trampoline() -> ! {
    naked_asm!("hint #36", "ldp x16, x29, [sp], #32", "mov x30, xzr", "br x16")
}

/// Asks for a cache line, and does not wait for it.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: it is only a hint, and faults on no address.
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    };
}
