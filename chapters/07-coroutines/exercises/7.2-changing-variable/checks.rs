//! The checks for exercise 7.2. Reading the assembly here gives the answer away.

use std::arch::naked_asm;
use std::cell::Cell;
use std::hint::black_box;
use std::ptr;

use ch07_coroutines::coroutine::stack::Stack;
use ch07_coroutines::coroutine::{Coroutine, Status, first_frame, suspend, switch};
use exercise_kit::{Result, ensure, watched};

/// `first_frame` forges what `switch` takes off a stack, so a change to one is a change to both. The
/// new coroutine must start at `entry`, with its stack aligned to 16 bytes.
#[test]
fn a_new_coroutine_starts_on_a_sound_stack() -> Result<()> {
    thread_local!(static ADDRESS: Cell<usize> = const { Cell::new(1) });
    watched(|| {
        let mut coroutine = Coroutine::new(|| {
            // The compiler aligns this by assuming that the stack pointer is aligned.
            let local = 0_u128;
            ADDRESS.set(black_box(&raw const local).addr());
            suspend();
        })?;
        ensure!(coroutine.resume() == Status::Suspended, "it did not reach its `suspend`");
        ensure!(ADDRESS.get().is_multiple_of(16), "its stack is not aligned");
        ensure!(coroutine.resume() == Status::Finished, "it did not finish");
        Ok(())
    })
}

/// This does what an optimiser may: it keeps a value in every register that a called function has to
/// preserve, and calls `switch`. The other coroutine does the same with values of its own.
#[test]
fn what_a_call_must_preserve_survives_a_switch() -> Result<()> {
    let found = watched(|| {
        let (mut stack, mut found) = (Stack::new()?, [0; 32]);
        let other = stack.preload(&first_frame(other_side));
        // SAFETY: the stack is new and has a first frame, and it outlives the visit.
        unsafe { switch_with_marks(HOME.with(Cell::as_ptr), other, &mut found, OURS) };
        Ok(found)
    })?;
    let holds = |mark| NUMBERS.iter().filter(|&&number| found[number] == mark + number).count();
    let theirs = holds(THEIRS);
    ensure!(theirs == 0, "{theirs} of the registers came back with the other side's value");
    ensure!(holds(OURS) == NUMBERS.len(), "some registers came back with one another's values");
    Ok(())
}

const OURS: usize = 0x1000;
const THEIRS: usize = 0x2000;

thread_local!(static HOME: Cell<*mut usize> = const { Cell::new(ptr::null_mut()) });

extern "C" fn other_side() -> ! {
    // SAFETY: the check is waiting at `HOME`, and never switches back here.
    unsafe { switch_with_marks(&mut ptr::null_mut(), HOME.get(), &mut [0; 32], THEIRS) };
    unreachable!()
}

/// The numbers of the registers that are marked.
#[cfg(target_arch = "x86_64")]
const NUMBERS: &[usize] = &[3, 5, 12, 13, 14, 15];
#[cfg(target_arch = "aarch64")]
const NUMBERS: &[usize] =
    &[8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29];

/// Puts `mark + n` in register n, calls `switch`, and then stores register n in `found[n]`.
///
/// # Safety
///
/// As for `switch`.
#[unsafe(naked)]
unsafe extern "C" fn switch_with_marks(
    save: *mut *mut usize,
    load: *mut usize,
    found: &mut [usize; 32],
    mark: usize,
) {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        r"
        .irp name, rbx, rbp, r12, r13, r14, r15, rdx
            push \name
        .endr
        lea rbx, [rcx + 3]
        lea rbp, [rcx + 5]
        .irp n, 12, 13, 14, 15
            lea r\n, [rcx + \n]
        .endr
        call {switch}
        pop rdx
        mov [rdx + 8 * 3], rbx
        mov [rdx + 8 * 5], rbp
        .irp n, 12, 13, 14, 15
            mov [rdx + 8 * \n], r\n
        .endr
        .irp name, r15, r14, r13, r12, rbp, rbx
            pop \name
        .endr
        ret
        ",
        switch = sym switch,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        r"
        sub sp, sp, #256
        stp x2, x30, [sp]
        .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
            str x\n, [sp, #8 * \n]
            add x\n, x3, #\n
        .endr
        .irp n, 8, 9, 10, 11, 12, 13, 14, 15
            str d\n, [sp, #8 * \n]
            add x9, x3, #\n
            fmov d\n, x9
        .endr
        bl {switch}
        ldp x2, x30, [sp]
        .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
            str x\n, [x2, #8 * \n]
            ldr x\n, [sp, #8 * \n]
        .endr
        .irp n, 8, 9, 10, 11, 12, 13, 14, 15
            str d\n, [x2, #8 * \n]
            ldr d\n, [sp, #8 * \n]
        .endr
        add sp, sp, #256
        ret
        ",
        switch = sym switch,
    );
}
