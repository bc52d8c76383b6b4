//! The context switch on aarch64.
//!
//! To the compiler `switch` is an ordinary function, so it already assumes that most registers
//! are lost in the call. We keep only those that the calling convention makes a function preserve,
//! which here include eight floating-point ones. x18 belongs to the OS and is never touched. A
//! stack that has stopped looks like this:
//!
//! ```text
//! stack pointer -> | x19 ... x28 | x29 | x30: return address | d8 ... d15 | older frames ...
//! ```

use std::arch::naked_asm;

/// Stops this stack, stores its stack pointer in `save`, and carries on with the stack at `load`.
/// It returns when someone switches back to what was saved.
///
/// # Safety
///
/// `save` must be writable. `load` must point at a [`first_frame`] on top of a stack, or have been
/// saved by this function. It may be loaded once, and its stack must stay mapped while it runs.
#[unsafe(naked)]
pub unsafe extern "C" fn switch(save: *mut *mut usize, load: *mut usize) {
    naked_asm!(
        // Twenty registers of 8 bytes, in pairs. 160 keeps sp a multiple of 16, as the CPU demands.
        "sub sp, sp, #160",
        "stp x19, x20, [sp, #0]",
        "stp x21, x22, [sp, #16]",
        "stp x23, x24, [sp, #32]",
        "stp x25, x26, [sp, #48]",
        "stp x27, x28, [sp, #64]",
        "stp x29, x30, [sp, #80]",
        "stp d8, d9, [sp, #96]",
        "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]",
        // The two arguments arrive in x0 and x1. sp cannot be stored directly, so it goes by x9.
        "mov x9, sp",
        "str x9, [x0]",
        "mov sp, x1",
        "ldp x19, x20, [sp, #0]",
        "ldp x21, x22, [sp, #16]",
        "ldp x23, x24, [sp, #32]",
        "ldp x25, x26, [sp, #48]",
        "ldp x27, x28, [sp, #64]",
        "ldp x29, x30, [sp, #80]",
        "ldp d8, d9, [sp, #96]",
        "ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "add sp, sp, #160",
        // `ret` jumps to x30.
        "ret",
    )
}

/// Forges a stopped stack, such that [`switch`] "returns" to the start of `entry`.
pub fn first_frame(entry: extern "C" fn() -> !) -> [usize; 20] {
    let mut frame = [0; 20];
    frame[0] = entry as usize; // x19
    frame[11] = trampoline as *const () as usize; // x30
    frame
}

/// Jumps to x19. Returning straight to `entry` would leave `entry` in x30 as its own caller, and a
/// backtrace would never end. Zero there ends it.
#[unsafe(naked)]
unsafe extern "C" fn trampoline() -> ! {
    // Where branch protection is on, only x16 and x17 may jump to the start of a function.
    naked_asm!("mov x30, xzr", "mov x16, x19", "br x16")
}
