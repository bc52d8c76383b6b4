//! A heap of timers for each processor, and the handshake with the thread asleep in the poller.
//!
//! That thread chose its timeout from the timers that it saw, so an earlier one must interrupt it:
//!
//! ```text
//!   starting a timer                    going to sleep
//!   write the shard's `earliest`        write `wakes_at`
//!   read `wakes_at`                     read every shard's `earliest`
//! ```
//!
//! All four are SeqCst, so at least one side sees what the other wrote.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::clock::{self, Moment, NEVER};
use super::waker::Waker;
use crate::structures::timer_heap::{TimerHeap, TimerKey};

/// In `wakes_at`: nobody is asleep. No timer is earlier, so none interrupts.
const AWAKE: Moment = 0;

pub struct Timers {
    shards: Box<[Shard]>,
    /// When the thread in the poller will wake by itself: Go's `pollUntil`.
    wakes_at: AtomicU64,
}

#[repr(align(128))]
struct Shard {
    heap: Mutex<TimerHeap<Waker>>,
    /// The top of the heap, for looking without the lock.
    earliest: AtomicU64,
}

pub struct Timer {
    shard: usize,
    key: TimerKey,
}

impl Timers {
    pub fn new(shards: usize) -> Timers {
        let shard =
            |_| Shard { heap: Mutex::new(TimerHeap::new()), earliest: AtomicU64::new(NEVER) };
        Timers { shards: (0..shards).map(shard).collect(), wakes_at: AtomicU64::new(AWAKE) }
    }

    /// Starts a timer, and says whether the caller must interrupt the poller.
    pub fn start(&self, shard: usize, due: Moment, waker: Waker) -> (Timer, bool) {
        let key = self.shards[shard].edit(|heap| heap.start(due, waker));
        // Lowering `wakes_at` spares the next timer an interruption of its own.
        let would_oversleep =
            self.wakes_at.load(SeqCst) > due && self.wakes_at.fetch_min(due, SeqCst) > due;
        (Timer { shard, key }, would_oversleep)
    }

    /// Forgets a timer, whether or not it has fired.
    pub fn cancel(&self, timer: Timer) {
        self.shards[timer.shard].edit(|heap| heap.remove(timer.key));
    }

    /// Collects whoever is due. Any thread fires any shard, so a busy processor delays no timer.
    pub fn fire(&self, woken: &mut Vec<Waker>) {
        let mut now = None;
        for shard in &self.shards {
            // Relaxed, since a timer that we miss here is seen by `plan_sleep`, or on a later turn.
            let earliest = shard.earliest.load(Relaxed);
            if earliest == NEVER {
                continue;
            }
            let now = *now.get_or_insert_with(clock::now);
            if earliest <= now {
                shard.edit(|heap| woken.extend(std::iter::from_fn(|| heap.pop_due(now))));
            }
        }
    }

    /// Announces that the caller is about to sleep, and returns until when it may.
    pub fn plan_sleep(&self) -> Moment {
        self.wakes_at.store(NEVER, SeqCst);
        let earliest =
            self.shards.iter().map(|shard| shard.earliest.load(SeqCst)).fold(NEVER, Moment::min);
        self.wakes_at.fetch_min(earliest, SeqCst);
        earliest
    }

    pub fn end_sleep(&self) {
        // Relaxed, since a stale value costs only a needless interruption.
        self.wakes_at.store(AWAKE, Relaxed);
    }

    /// Only a hint, so Relaxed.
    pub fn poller_is_asleep(&self) -> bool {
        self.wakes_at.load(Relaxed) != AWAKE
    }

    /// Only a hint, so Relaxed.
    pub fn is_empty(&self) -> bool {
        self.shards.iter().all(|shard| shard.earliest.load(Relaxed) == NEVER)
    }

    pub fn count(&self) -> usize {
        self.shards.iter().map(|shard| shard.heap.lock().unwrap().pending()).sum()
    }
}

impl Shard {
    fn edit<R>(&self, action: impl FnOnce(&mut TimerHeap<Waker>) -> R) -> R {
        let mut heap = self.heap.lock().unwrap();
        let result = action(&mut heap);
        let earliest = heap.earliest().unwrap_or(NEVER);
        // Relaxed, since it changes only under this lock.
        if earliest != self.earliest.load(Relaxed) {
            self.earliest.store(earliest, SeqCst);
        }
        result
    }
}
