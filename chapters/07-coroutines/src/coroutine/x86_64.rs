//! The context switch on x86-64.
//!
//! To the compiler `switch` is an ordinary function, so it already assumes that most registers
//! are lost in the call. We keep only those that the System V calling convention makes a function
//! preserve. A stack that has stopped looks like this:
//!
//! ```text
//! stack pointer -> | r15 | r14 | r13 | r12 | rbx | rbp | return address | older frames ...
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
        // The `call` that brought us here has pushed the return address.
        "push rbp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        // The two arguments arrive in rdi and rsi. After these two lines we are someone else.
        "mov [rdi], rsp",
        "mov rsp, rsi",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "ret",
    )
}

/// Forges a stopped stack, such that [`switch`] "returns" to the start of `entry`.
pub fn first_frame(entry: extern "C" fn() -> !) -> [usize; 8] {
    // Words 0 to 5 are the registers, whose first values do not matter.
    let mut frame = [0; 8];
    frame[6] = entry as usize;
    // Word 7 stands where a `call` would have left `entry`'s own return address. A function
    // expects that word, just below a multiple of 16, and zero there ends a backtrace.
    frame
}
