//! What a task costs, where that runs out, and that it is given back.

use std::hint::black_box;
use std::io::{self, ErrorKind::OutOfMemory};
use std::time::Instant;
use std::{fs, ptr};

use netpoller::sync::{Sender, channel};
use netpoller::{sleep, spawn, stats, try_spawn};

use crate::child::{alone, skip_if_emulated};
use crate::proc::{address_space, mappings, memory};
use crate::support::*;

/// Tasks that are parked until this is ended.
struct Crowd {
    size: usize,
    /// Why it is smaller than was asked for.
    refusal: Option<io::Error>,
    gate: Sender<()>,
}

impl Crowd {
    /// Each has `BYTES` alive on its stack, where no sweep can take them.
    fn gather<const BYTES: usize>(wanted: usize) -> Crowd {
        let ((gate, wait), started) = (channel(0), Count::default());
        let mut crowd = Crowd { size: 0, refusal: None, gate };
        while crowd.size < wanted && crowd.refusal.is_none() {
            let (wait, started) = (wait.clone(), started.clone());
            let task = move || {
                let mut ballast = [1_u8; BYTES];
                black_box(&mut ballast);
                started.add();
                let _ = wait.recv();
                black_box(&ballast);
            };
            crowd.refusal = try_spawn(task).err();
            crowd.size += usize::from(crowd.refusal.is_none());
        }
        sleep_until(|| started.get() == crowd.size);
        crowd
    }

    fn end(self) {
        drop(self.gate);
        sleep_until(|| stats().unwrap().tasks == 1);
    }
}

fn skip_without_small_pages_and_cheap_guards() {
    /// `MADV_GUARD_INSTALL`. Advice about no bytes is still checked for being known.
    const ADVICE: libc::c_int = 102;
    // SAFETY: neither call touches any memory.
    let has_both = unsafe {
        libc::sysconf(libc::_SC_PAGESIZE) == 4096 && libc::madvise(ptr::null_mut(), 0, ADVICE) == 0
    };
    watchdog::skip_if(!has_both, "it needs Linux 6.13 and 4 KiB pages");
}

fn parked_tasks_are_cheap(count: usize) {
    skip_if_emulated("the memory is the emulator's");
    skip_without_small_pages_and_cheap_guards();
    alone(|| {
        let before = memory();
        run(procs(2), || {
            let crowd = Crowd::gather::<0>(count);
            assert_eq!(crowd.size, count, "{:?}", crowd.refusal);
            let (each, mappings) = ((memory() - before) / count, mappings());
            println!("{count} parked tasks: {each} bytes each, in {mappings} mappings");
            // Unoptimised frames may spill into a second page.
            assert!(each <= if cfg!(debug_assertions) { 5120 + 4096 } else { 5120 });
            assert!(mappings < 1000);
            crowd.end();
        });
    });
}

#[test]
fn fifty_thousand_parked_tasks_cost_a_page_and_a_little_each() {
    // Left to raise this threshold, glibc keeps the buffers that our tables have outgrown: up to a
    // few megabytes, by which thread grew them. Only among a million tasks is that lost in the noise.
    #[cfg(target_env = "gnu")]
    // SAFETY: it only sets a limit.
    assert_eq!(unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10) }, 1);
    // More than `mprotect` guards would allow.
    parked_tasks_are_cheap(50_000);
}

#[test]
#[ignore = "it takes 5 GB of memory; `.ci/run release` runs it"]
fn a_million_parked_tasks_cost_5120_bytes_each_at_most() {
    parked_tasks_are_cheap(1_000_000);
}

#[test]
fn stack_memory_is_given_back_within_two_seconds_of_a_burst() {
    skip_if_emulated("the memory is the emulator's");
    alone(|| {
        for runtime in [procs(2), procs(2).guard_with_mprotect()] {
            run(runtime, || {
                // Twice, since the pool has to notice the second burst as well.
                for _ in 0..2 {
                    let before = (memory(), address_space());
                    let crowd = Crowd::gather::<40_000>(3000);
                    assert!(memory() > before.0 + (100 << 20));
                    let peak = address_space();
                    crowd.end();
                    let ended = Instant::now();
                    // Unmapping is what frees the page tables. The 3,000 stacks span 760 MiB.
                    while memory() > before.0 + (12 << 20) || address_space() > peak - (300 << 20) {
                        assert!(ended.elapsed() < ms(2000), "{} bytes kept", memory() - before.0);
                        sleep(ms(20));
                    }
                }
            });
        }
    });
}

#[test]
fn short_tasks_that_are_spawned_together_share_one_stack() {
    let mut places = run(in_order(), || {
        join_all((0..1000).map(|_| spawn(|| black_box(ptr::from_ref(&black_box(0))).addr())))
    });
    places.dedup();
    assert_eq!(places.len(), 1);
}

#[test]
fn mprotect_guards_run_out_with_the_limits_name_and_the_runtime_recovers() {
    let limit: usize =
        fs::read_to_string("/proc/sys/vm/max_map_count").unwrap().trim().parse().unwrap();
    watchdog::skip_if(limit > 300_000, "reaching this kernel's limit on mappings takes gigabytes");
    alone(|| {
        run(procs(2).guard_with_mprotect().stack_size(32 << 10), || {
            let mut crowd = Crowd::gather::<0>(limit);
            let refusal = crowd.refusal.take().unwrap();
            assert_eq!(refusal.kind(), OutOfMemory);
            assert_mentions(refusal, "vm.max_map_count");
            assert!((limit / 2 - 2500..limit / 2).contains(&crowd.size), "{} tasks", crowd.size);
            // We may have moved to a worker that has a few reservations in its cache.
            let (gate, wait) = channel::<()>(0);
            let park_more =
                || (0..1000).map(|_| wait.clone()).for_each(|it| _ = spawn(move || it.recv()));
            assert_mentions(panic_of(park_more), "vm.max_map_count");
            drop(gate);
            // The rest of the process still has mappings for a thread and a large allocation.
            std::thread::spawn(|| black_box(vec![0_u8; 64 << 20]).len()).join().unwrap();
            crowd.end();
            assert_eq!(Crowd::gather::<0>(1000).size, 1000);
        });
    });
}

#[test]
fn address_space_runs_out_with_the_limits_name_and_the_runtime_recovers() {
    skip_if_emulated("qemu ignores a limit on address space");
    alone(|| {
        run(in_order().stack_size(1 << 30), || {
            let limit = (address_space() + (7 << 29)) as u64;
            rlimit::Resource::AS.set(limit, limit).unwrap();
            // Unless the worker has been idle in between, its cache keeps one stack from the first.
            for sizes in [3..=3, 2..=3] {
                let mut crowd = Crowd::gather::<0>(10);
                assert!(sizes.contains(&crowd.size), "{} tasks", crowd.size);
                assert_mentions(crowd.refusal.take().unwrap(), "ulimit -v");
                crowd.end();
            }
        });
    });
}
