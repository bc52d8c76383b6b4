//! The context switch with nothing around it: forge a stack, print it whole, visit it, come back.

use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{io, ptr};

use ch07_coroutines::coroutine::stack::Stack;
use ch07_coroutines::coroutine::{first_frame, switch};

/// Where `main` stopped. It is atomic only because a static must be; one thread needs no ordering.
static MAIN: AtomicPtr<usize> = AtomicPtr::new(ptr::null_mut());

extern "C" fn visitor() -> ! {
    let local = 0;
    println!("a local of visitor is at {:p}", &local);
    // SAFETY: `main` saved this pointer as it switched here, and is still waiting there.
    unsafe { switch(&mut ptr::null_mut(), MAIN.load(Relaxed)) };
    unreachable!("main does not switch here again")
}

fn main() -> io::Result<()> {
    let mut stack = Stack::new()?;
    let frame = first_frame(visitor);
    let stack_pointer = stack.preload(&frame);

    println!("visitor's code is at {:p}, and the new stack holds:", visitor as *const ());
    for (index, word) in frame.iter().enumerate().rev() {
        println!("  {:p}: {word:#x}", stack_pointer.wrapping_add(index));
    }
    println!("a local of main is at    {:p}", &frame);

    // SAFETY: this is a first frame, loaded once, and `stack` outlives the visit.
    unsafe { switch(MAIN.as_ptr(), stack_pointer) };
    println!("back in main");
    Ok(())
}
