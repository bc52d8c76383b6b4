//! Overflow, other faults, and backtraces.

use std::backtrace::Backtrace;
use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::{ptr, thread};

use netpoller::{Runtime, blocking, sleep, spawn, yield_now};

use crate::child::{alone, output_of};
use crate::support::*;

fn recurse() {
    if black_box(true) {
        recurse();
    }
    black_box(());
}

/// The signal that ended a child which ran `body`, and what it wrote to stderr.
fn death_of(body: impl FnOnce()) -> Option<(i32, String)> {
    let output = output_of(body)?;
    let signal = output.status.signal().expect("the child was not killed by a signal");
    Some((signal, String::from_utf8_lossy(&output.stderr).into_owned()))
}

fn overflows(runtime: Runtime, first: fn(), task_and_size: &str) {
    if let Some((signal, stderr)) = death_of(|| run(runtime, first)) {
        assert_eq!(signal, libc::SIGABRT);
        let advice = "raise that with Runtime::stack_size";
        assert_mentions(stderr, &format!("stack overflow in task {task_and_size}; {advice}"));
    }
}

#[test]
fn endless_recursion_names_the_task_and_its_stack() {
    overflows(procs(1), || spawn(recurse).join().unwrap(), "G2, whose stack is 256 KiB");
}

#[test]
fn a_guard_made_with_mprotect_works_too() {
    let runtime = procs(1).guard_with_mprotect().stack_size(64 << 10);
    overflows(runtime, recurse, "G1, whose stack is 64 KiB");
}

#[test]
fn one_frame_larger_than_the_stack_cannot_jump_the_guard() {
    #[inline(never)]
    fn huge_frame() {
        black_box(&mut std::mem::MaybeUninit::<[u8; 600 << 10]>::uninit());
    }
    // With neighbours below it, a frame that missed the guard would land on one and not fault.
    let first = || {
        (0..5).for_each(|_| drop(parked(|| sleep(HOUR))));
        spawn(huge_frame).join().unwrap();
    };
    overflows(in_order(), first, "G7, whose stack is 256 KiB");
}

#[test]
fn a_recycled_stack_names_its_new_task() {
    let first = || {
        spawn(|| ()).join().unwrap();
        spawn(recurse).join().unwrap();
    };
    overflows(in_order(), first, "G3, whose stack is 256 KiB");
}

#[test]
fn a_stack_whose_memory_was_given_back_keeps_its_guard() {
    let first = || {
        // Every other task stays, so no slab can be unmapped, and its free stacks are emptied.
        let (end, ended) = netpoller::sync::channel::<()>(0);
        for _ in 0..200 {
            let ended = ended.clone();
            parked(move || ended.recv());
            parked(|| sleep(HOUR));
        }
        drop(end);
        sleep(ms(1000));
        // These take the stacks that were kept warm.
        (0..100).for_each(|_| drop(parked(|| sleep(HOUR))));
        spawn(recurse).join().unwrap();
    };
    overflows(in_order(), first, "G502, whose stack is 256 KiB");
}

#[test]
fn a_thread_that_started_late_reports_it_too() {
    let first = || {
        let first_worker = this_thread();
        yield_now();
        assert_ne!(this_thread(), first_worker);
        recurse();
    };
    overflows(in_order().always_migrate(), first, "G1, whose stack is 256 KiB");
}

#[test]
fn overflow_is_reported_inside_blocking_and_with_stderr_locked() {
    let first = || blocking(|| drop((std::io::stderr().lock(), recurse())));
    overflows(procs(1), first, "G1, whose stack is 256 KiB");
}

#[test]
fn another_fault_in_a_task_is_not_called_overflow() {
    // SAFETY: nothing is mapped there, so the write faults and the child ends.
    let stray_write = || unsafe { ptr::without_provenance_mut::<u8>(64).write_volatile(1) };
    if let Some((signal, stderr)) = death_of(|| run(procs(1), stray_write)) {
        assert_eq!(signal, libc::SIGSEGV);
        assert!(!stderr.contains("overflow"));
    }
}

#[test]
fn a_plain_threads_overflow_still_gets_stds_message() {
    let first = || thread::spawn(recurse).join().unwrap();
    if let Some((signal, stderr)) = death_of(|| run(procs(1), first)) {
        assert_eq!(signal, libc::SIGABRT);
        assert_mentions(&stderr, "has overflowed its stack");
        assert!(!stderr.contains("netpoller:"));
    }
}

#[test]
fn a_backtrace_ends_at_the_bottom_of_a_fresh_or_recycled_stack() {
    #[inline(never)]
    fn landmark() {
        let trace = format!("{:#}", Backtrace::force_capture());
        assert_mentions(&trace, "landmark");
        assert!(!trace.contains("run_tasks") && trace.lines().count() < 100, "{trace}");
        // The child has RUST_BACKTRACE=full, so this walks the stack again.
        panic!("on purpose");
    }
    alone(|| {
        run(in_order(), || {
            for _ in 0..2 {
                assert_eq!(message(spawn(landmark).join()), "on purpose");
                // Whatever the next task finds on this stack is not zeros.
                spawn(|| _ = black_box([0xAA_u8; 50_000])).join().unwrap();
            }
        });
    });
}
