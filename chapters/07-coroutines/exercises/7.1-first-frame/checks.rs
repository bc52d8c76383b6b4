//! The checks for exercise 7.1. The first three switch to your frame and look at what arrives.

use std::arch::naked_asm;
use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;

use ch07_coroutines::coroutine::stack::Stack;
use ch07_coroutines::coroutine::{Coroutine, Status, first_frame, suspend, switch};
use exercise_kit::{Result, ensure, watched};

/// `switch` takes its saved registers off the new stack and then returns. If it crashed, the word
/// that it took for the return address was not the one that you meant.
#[test]
fn the_switch_arrives_at_entry() -> Result<()> {
    watched(arrive).map(drop)
}

/// Compiled code takes the stack's alignment on trust, and crashes much later if it is wrong. The
/// top of the stack is a multiple of 16, so it is the length of your frame that decides this.
#[test]
fn the_stack_is_aligned_as_after_a_call() -> Result<()> {
    let wanted = if cfg!(target_arch = "x86_64") { 8 } else { 0 };
    let found = watched(arrive)?.stack_pointer % 16;
    ensure!(found == wanted, "the stack pointer over 16 has a remainder of {found}, not {wanted}");
    Ok(())
}

/// A backtrace follows return addresses until it meets a zero. Without one it walks off the top of
/// the stack, or goes round for ever.
#[test]
fn entry_has_no_caller() -> Result<()> {
    let found = watched(arrive)?.return_address;
    ensure!(found == 0, "when `entry` starts, its return address is {found:#x}");
    Ok(())
}

/// With a good first frame the rest of the chapter works: each coroutine starts on its own stack,
/// and carries on from where it stopped.
#[test]
fn coroutines_take_turns() -> Result<()> {
    let log = watched(|| {
        let log = Rc::new(RefCell::new(String::new()));
        let mut coroutines = Vec::new();
        for name in ["a", "b"] {
            let log = log.clone();
            coroutines.push(Coroutine::new(move || {
                for step in 1..=2 {
                    *log.borrow_mut() += &format!("{name}{step} ");
                    suspend();
                }
            })?);
        }
        while !coroutines.is_empty() {
            coroutines.retain_mut(|coroutine| coroutine.resume() == Status::Suspended);
        }
        Ok(log.take())
    })?;
    ensure!(log == "a1 b1 a2 b2 ", "they ran in the order {log}");
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Arrival {
    stack_pointer: usize,
    return_address: usize,
}

thread_local! {
    static HOME: Cell<*mut usize> = const { Cell::new(ptr::null_mut()) };
    static ARRIVAL: Cell<Arrival> = Cell::default();
}

fn arrive() -> Result<Arrival> {
    // Two words above the frame keep its alignment, and show if it is too short.
    let words = [&first_frame(probe)[..], &[0xbad; 2]].concat();
    let mut stack = Stack::new()?;
    // SAFETY: the stack is new, and outlives the visit. Whether the frame is right is the question.
    unsafe { switch(HOME.with(Cell::as_ptr), stack.preload(&words)) };
    Ok(ARRIVAL.get())
}

/// An entry that notes how it was entered before any compiled code can disturb that.
#[unsafe(naked)]
extern "C" fn probe() -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rdi, rsp", "mov rsi, [rsp]", "and rsp, -16", "call {}", sym report);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, sp", "mov x1, x30", "and sp, x0, #-16", "b {}", sym report);
}

extern "C" fn report(stack_pointer: usize, return_address: usize) -> ! {
    ARRIVAL.set(Arrival { stack_pointer, return_address });
    // SAFETY: `arrive` is waiting at `HOME`, and never switches back here.
    unsafe { switch(&mut ptr::null_mut(), HOME.get()) };
    unreachable!()
}
