//! The checks for exercise 16a.3.

use std::hint::black_box;

use ch16a_stacks::sync::channel;
use ch16a_stacks::{run, spawn, stack_left};
use exercise_kit::{Context, Result, ensure, watched};
use nix::errno::Errno;

/// Room for a frame or two, and less than half of the smallest page.
const SLACK: usize = 1024;

/// Only a task runs on one of the runtime's stacks.
#[test]
fn a_plain_thread_has_no_answer() -> Result<()> {
    ensure!(stack_left().is_none(), "a plain thread was given an answer");
    Ok(())
}

/// Two tasks, on different stacks of one slab, each have the kernel try the room that they were promised,
/// and then the bytes just past it.
#[test]
fn the_room_ends_where_the_guard_begins() -> Result<()> {
    as_a_task(|| {
        let (report, second) = channel(1);
        spawn(move || drop(report.send(try_the_room())));
        try_the_room().and(second.recv()?)
    })
}

/// A function calls itself, with 1 KiB in each frame, until it is told that 32 KiB are left.
#[test]
fn a_recursion_can_turn_back_in_time() -> Result<()> {
    fn descend() -> Option<usize> {
        let frame = [0u8; 1024];
        let below = if stack_left()? > 32 << 10 { descend()? } else { 0 };
        black_box(&frame);
        Some(below + 1)
    }
    as_a_task(|| {
        let depth = descend().context("a task was given no answer")?;
        ensure!(depth > 50, "it turned back after only {depth} calls");
        Ok(())
    })
}

fn try_the_room() -> Result<()> {
    let left = stack_left().context("a task was given no answer")?;
    let below = |bytes| (&raw const left).cast::<u8>().wrapping_sub(bytes);
    let is_usable = (SLACK..left.saturating_sub(SLACK)).step_by(SLACK).map(below).all(is_readable);
    ensure!(is_usable, "some of the {left} bytes cannot be used");
    ensure!(!is_readable(below(left + SLACK)), "there is more room than {left} bytes");
    Ok(())
}

/// Asks the kernel to read a file's name there, which it refuses where we would crash.
fn is_readable(address: *const u8) -> bool {
    // SAFETY: the kernel checks the address, and only reads.
    let status = unsafe { libc::access(address.cast(), libc::F_OK) };
    Errno::result(status) != Err(Errno::EFAULT)
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { run(1, check) }?)
}
