//! The context switch on x86-64.
//!
//! Chapter 7's switch is a function, and saves all six registers that a function must preserve.
//! This one is inlined, and tells the compiler that it destroys them, so only those in use are
//! saved. The compiler will not give up rbx and rbp, so we keep those. (The idea is corosensei's.)
//!
//! ```text
//! stack pointer -> | where to resume | rbx | rbp | older frames ...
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
            "push rbp",
            "push rbx",
            "lea rax, [rip + 2f]",
            "push rax",
            "mov [rdi], rsp",
            "mov rsp, rsi",
            // A `ret` with no matching `call` would derail the CPU's prediction of later returns.
            "pop rax",
            "jmp rax",
            "2:",
            "pop rbx",
            "pop rbp",
            in("rdi") save,
            in("rsi") load,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
    }
}

/// Forges a stopped stack, such that [`switch`] arrives at the start of `entry`.
pub fn first_frame(entry: extern "C" fn() -> !) -> [usize; 3] {
    // The last word stands where a `call` would have left `entry`'s return address. A function
    // expects that word, just below a multiple of 16, and zero there ends a backtrace.
    [trampoline as *const () as usize, entry as usize, 0]
}

/// Clears the frame pointer, which ends a profiler's walk, and jumps to the next word on the stack.
#[unsafe(naked)]
unsafe extern "C" fn trampoline() -> ! {
    naked_asm!("xor ebp, ebp", "pop rax", "jmp rax")
}

/// Asks for a cache line, and does not wait for it.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: it is only a hint, and faults on no address.
    unsafe {
        asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
    };
}
