//! A task that has kept the address of a thread's variable never outlives that thread.
//!
//! The compiler keeps such an address only when it optimises, and on x86-64 only in a shared
//! library. So `.ci/run contract` builds this as one, and `.ci/run aarch64` as a program.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::hint::black_box;
use std::sync::{Arc, Barrier, Weak};
use std::time::{Duration, Instant};
use std::{panic, process, ptr, thread};

use netpoller::{Runtime, blocking, scope, sleep, spawn};

const BURST: usize = 32;
/// The threads that an idle runtime keeps, and those that the first task has run on, are fewer.
const MAY_STAY: usize = 8;
/// A spare thread ends after five to ten seconds.
const PAST_RETIREMENT: Duration = Duration::from_secs(12);
const PATIENCE: Duration = Duration::from_secs(60);
const MOMENT: Duration = Duration::from_millis(50);

thread_local! {
    /// Made on first use and never dropped, like the seeds in `RandomState::new`.
    static SEED: Cell<u64> = Cell::new(process::id().into());
    /// The address of this thread's `SEED`. The `Arc` is dropped when the thread ends.
    static SEED_ADDRESS: Arc<usize> = Arc::new(SEED.with(address));
}

fn address(cell: &Cell<u64>) -> usize {
    ptr::from_ref(cell).addr()
}

#[inline(never)]
fn this_thread() -> Weak<usize> {
    SEED_ADDRESS.with(Arc::downgrade)
}

/// Uses `SEED` between pauses, as any function does that makes a `HashMap`. Returns the thread that
/// it began on, and how often it used that thread's cell from another.
#[inline(never)]
fn use_seed_between(pause: &mut dyn FnMut() -> bool) -> (Weak<usize>, usize) {
    let home = this_thread();
    let mut uses_from_afar = 0;
    loop {
        // This comes first, since even `with` reads the thread's memory.
        let at_home = *home.upgrade().expect("a task has outlived the thread whose cell it uses");
        SEED.with(|seed| {
            assert_eq!(address(seed), at_home, "the address was not kept, so this proves nothing");
            seed.set(seed.get() + 1);
        });
        black_box(HashMap::<u8, u8>::new());
        uses_from_afar += usize::from(!home.ptr_eq(&this_thread()));
        if !pause() {
            return (home, uses_from_afar);
        }
    }
}

/// Holds its first thread until the whole burst has one each, and then needs none of its own.
fn long_lived(all_have_threads: &Barrier) -> (Weak<usize>, usize) {
    let mut end = None;
    use_seed_between(&mut || {
        let end = *end.get_or_insert_with(|| {
            blocking(|| all_have_threads.wait());
            Instant::now() + PAST_RETIREMENT
        });
        let goes_on = Instant::now() < end;
        sleep(MOMENT);
        goes_on
    })
}

fn burst() -> Vec<(Weak<usize>, usize)> {
    let barrier = Barrier::new(BURST);
    scope(|scope| {
        let tasks = Vec::from_iter((0..BURST).map(|_| scope.spawn(|| long_lived(&barrier))));
        tasks.into_iter().map(|task| task.join().unwrap()).collect()
    })
}

fn check(outcomes: Vec<(Weak<usize>, usize)>) {
    let (homes, uses): (Vec<_>, Vec<usize>) = outcomes.into_iter().unzip();
    let threads = homes.iter().map(Weak::as_ptr).collect::<HashSet<_>>().len();
    assert!(threads > 2 * MAY_STAY, "the burst began on only {threads} threads");
    let uses: usize = uses.into_iter().sum();
    assert!(uses > 0, "no task used another thread's cell");

    let living = || homes.iter().filter(|home| home.strong_count() > 0).count();
    let start = Instant::now();
    while living() > MAY_STAY {
        assert!(start.elapsed() < PATIENCE, "{} threads have outstayed their tasks", living());
        thread::sleep(MOMENT);
    }
    println!("{uses} uses of another thread's cell; {} of {threads} threads remain", living());
}

/// The whole scenario, under a name that a loader can find.
#[unsafe(no_mangle)]
pub extern "C" fn scenario() {
    panic::set_hook(Box::new(|failure| {
        eprintln!("{failure}");
        process::exit(1);
    }));
    // The first task stays in one `blocking`, since every thread that it ran on would have to stay.
    let first = || {
        let burst = spawn(burst);
        blocking(|| check(burst.join().unwrap()));
    };
    // SAFETY: `use_seed_between` breaks the second rule on purpose. It looks whether the cell's
    // thread has ended before it uses the cell, and nothing depends on the cell's value.
    unsafe { Runtime::new().procs(1).run(first) }.unwrap();
}

pub fn main() {
    scenario();
}
