//! Under `ulimit -v`, a program slows down or gets an error. It does not stall or abort.

use std::hint::black_box;
use std::io::ErrorKind::OutOfMemory;
use std::thread;

use netpoller::sync::channel;
use netpoller::{blocking, sleep, spawn, try_spawn};
use rlimit::Resource;

use crate::child::{alone, skip_if_emulated};
use crate::proc::address_space;
use crate::support::*;

fn leave_room_for(bytes: usize) {
    Resource::AS.set((address_space() + bytes) as u64, Resource::AS.get_hard().unwrap()).unwrap();
}

fn lift_the_limit() {
    let hard = Resource::AS.get_hard().unwrap();
    Resource::AS.set(hard, hard).unwrap();
}

/// Four tasks wait in `occupy` for the first, which needs one more thread than the OS will give.
fn a_refused_thread_is_asked_for_again(occupy: fn(&dyn Fn() -> bool) -> bool) {
    skip_if_emulated("qemu ignores a limit on address space");
    alone(|| {
        let (stage, is_over) = (Count::default(), Count::default());
        let its_stage = stage.clone();
        let lifter = thread::spawn(move || {
            its_stage.add();
            assert!(comes_true(HOUR, || its_stage.get() == 2));
            // Not in a task. On a slow machine that would become a hog, and the thread that sysmon
            // then starts would be caught half-made by the new limit.
            leave_room_for(1 << 20);
            its_stage.add();
            thread::sleep(ms(300));
            lift_the_limit();
        });
        run(procs(1), || {
            sleep_until(|| stage.get() == 1);
            let (gate, wait) = channel::<()>(0);
            let start = |_| {
                let (wait, is_over) = (wait.clone(), is_over.clone());
                let wait_for_the_first = move || comes_true(ms(10_000), || is_over.get() > 0);
                spawn(move || wait.recv().is_err() && occupy(&wait_for_the_first))
            };
            let tasks: Vec<_> = (0..4).map(start).collect();
            sleep(ms(10));
            stage.add();
            sleep_until(|| stage.get() == 3);
            drop(gate);
            sleep(ms(50));
            is_over.add();
            assert_eq!(join_all(tasks), [true; 4], "the first task never got a thread");
        });
        lifter.join().unwrap();
    });
}

#[test]
fn a_thread_that_was_refused_for_a_blocking_call_is_asked_for_again() {
    a_refused_thread_is_asked_for_again(|wait| blocking(wait));
}

#[test]
fn a_thread_that_was_refused_for_a_hog_is_asked_for_again() {
    a_refused_thread_is_asked_for_again(|wait| wait());
}

#[test]
fn stacks_leave_some_of_the_address_space_to_the_heap() {
    skip_if_emulated("qemu ignores a limit on address space");
    alone(|| {
        // Each further arena reserves 64 MiB, and the allocation below would be served out of that.
        #[cfg(target_env = "gnu")]
        // SAFETY: it only sets a limit.
        assert_eq!(unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) }, 1);
        // An odd step, so that the last slab falls short of the limit by many different amounts.
        for room in (0..60).map(|step| (40 << 20) + step * 1_234_567) {
            println!("with room for {room} bytes");
            leave_room_for(room);
            run(procs(2), || {
                let (_gate, wait) = channel::<()>(0);
                let park = |wait: netpoller::sync::Receiver<()>| try_spawn(move || wait.recv());
                let refusal = std::iter::repeat(wait).find_map(|wait| park(wait).err()).unwrap();
                assert_eq!(refusal.kind(), OutOfMemory);
                // Enough to log the error and carry on.
                let left = Resource::AS.get_soft().unwrap() as usize - address_space();
                assert!(left >= 600 << 10, "{left} bytes are left");
                black_box(vec![1_u8; 512 << 10]);
            });
            lift_the_limit();
        }
    });
}
