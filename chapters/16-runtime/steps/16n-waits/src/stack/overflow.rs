//! Turns a fault on a guard page into a message. Every other fault goes to whoever had it before.

use std::ffi::{c_int, c_void};
use std::io::{self, Cursor, Write};
use std::sync::OnceLock;
use std::{mem, process, ptr};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

/// macOS reports a guard as SIGBUS.
const SIGNALS: [Signal; 2] = [Signal::SIGSEGV, Signal::SIGBUS];

/// Room for the kernel's copy of the registers, and for the handler that we pass faults on to.
const SIGNAL_STACK_BYTES: usize = 128 * 1024;

pub struct Overflow {
    pub task_id: u64,
    pub stack_size: usize,
}

/// Says whether an address is in the guard of the task that this thread is running. It is called
/// from a signal handler, so it must not lock or allocate.
pub type Diagnose = fn(usize) -> Option<Overflow>;

static HANDLER: OnceLock<(Diagnose, [SigAction; 2])> = OnceLock::new();

/// Installs the handler, once for the process.
pub fn install(diagnose: Diagnose) {
    HANDLER.get_or_init(|| {
        let action =
            SigAction::new(SigHandler::SigAction(on_fault), SaFlags::SA_ONSTACK, SigSet::empty());
        // SAFETY: `on_fault` makes only calls that are safe in a signal handler.
        let replace = |signal| unsafe { sigaction(signal, &action) }.expect("these can be caught");
        (diagnose, SIGNALS.map(replace))
    });
}

/// A second stack, for signal handlers. One that has overflowed has no room for them.
pub struct SignalStack(Vec<u8>);

impl SignalStack {
    /// The memory is never touched unless there is a fault.
    pub fn new() -> io::Result<SignalStack> {
        let mut memory = Vec::new();
        memory.try_reserve_exact(SIGNAL_STACK_BYTES)?;
        Ok(SignalStack(memory))
    }

    pub fn install_during(self, body: impl FnOnce()) {
        // Leaked if `body` panics, since it is still installed.
        let mut memory = mem::ManuallyDrop::new(self.0);
        let ss_sp = memory.as_mut_ptr().cast();
        let ours = libc::stack_t { ss_sp, ss_size: SIGNAL_STACK_BYTES, ss_flags: 0 };
        // macOS checks the size even when disabling.
        let none = libc::stack_t { ss_flags: libc::SS_DISABLE, ..ours };
        // SAFETY: the memory stays allocated until the second call has taken it out of use.
        unsafe { libc::sigaltstack(&ours, ptr::null_mut()) };
        body();
        // SAFETY: we are not on the signal stack.
        if unsafe { libc::sigaltstack(&none, ptr::null_mut()) } == 0 {
            drop(mem::ManuallyDrop::into_inner(memory));
        }
    }
}

extern "C" fn on_fault(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // Another thread is still in `install`. Returning repeats the fault, and by then it is done.
    let Some((diagnose, previous)) = HANDLER.get() else { return };
    // SAFETY: the kernel passes a valid `siginfo_t`, and these two signals carry an address.
    if let Some(overflow) = diagnose(unsafe { (*info).si_addr() }.addr()) {
        report(&overflow);
    }
    let which = usize::from(number == libc::SIGBUS);
    match previous[which].handler() {
        SigHandler::SigAction(handler) => handler(number, info, context),
        SigHandler::Handler(handler) => handler(number),
        // SAFETY: this restores what was there. Returning repeats the fault, under those rules.
        _ => drop(unsafe { sigaction(SIGNALS[which], &previous[which]) }),
    }
}

fn report(overflow: &Overflow) -> ! {
    // `eprintln!` takes a lock, which the task may have been holding.
    let mut message = Cursor::new([0; 256]);
    let _ = writeln!(
        message,
        "netpoller: stack overflow in task G{}, whose stack is {} KiB; raise that with Runtime::stack_size",
        overflow.task_id,
        overflow.stack_size / 1024,
    );
    let _ = nix::unistd::write(io::stderr(), &message.get_ref()[..message.position() as usize]);
    process::abort()
}
