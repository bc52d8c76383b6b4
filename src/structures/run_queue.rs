//! A run queue with one owner and any number of thieves, and no lock: Go's `runq` and `runnext`.
//!
//! ```text
//!             head: anyone moves it, by compare-and-swap
//!             v
//!   ring  | . | a | b | c | d | . | . |        next | e |
//!                             ^
//!                             tail: only the owner moves it
//! ```
//!
//! `head` and `tail` only ever grow, and wrap round the ring as indexes. To take items, copy their
//! words first and then move `head` past them. If the move fails, someone else took them, and the
//! copies are forgotten.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{array, ptr};

use super::primitives::{Arc, AtomicPtr, AtomicUsize, RING_CAPACITY};
use super::word::Word;

pub const CAPACITY: usize = RING_CAPACITY;

/// Aligned so that two processors' queues never share a cache line, or a pair of them.
#[repr(align(128))]
struct Shared<T> {
    head: AtomicUsize,
    tail: AtomicUsize,
    next: AtomicPtr<()>,
    /// How often the owner has come for `next`. Only a hint to thieves, so it is Relaxed.
    next_pops: AtomicUsize,
    /// Slots are Relaxed: `tail` orders a write before its reads, and `head` the reads before reuse.
    ring: [AtomicPtr<()>; CAPACITY],
    items: PhantomData<fn(T) -> T>,
}

/// The end that can push. There is only one.
pub struct Owner<T>(Arc<Shared<T>>);

/// The end that other threads use.
pub struct Stealer<T>(Arc<Shared<T>>);

/// Makes an empty queue. Items that are still in it when it is dropped are leaked.
pub fn new<T: Word>() -> (Owner<T>, Stealer<T>) {
    let shared = Arc::new(Shared {
        head: AtomicUsize::new(0),
        tail: AtomicUsize::new(0),
        next: AtomicPtr::new(ptr::null_mut()),
        next_pops: AtomicUsize::new(0),
        ring: array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
        items: PhantomData,
    });
    (Owner(shared.clone()), Stealer(shared))
}

impl<T: Word> Owner<T> {
    /// Adds an item at the tail, or gives it back if the ring is full.
    pub fn push(&mut self, item: T) -> Result<(), T> {
        // Relaxed, since only we write `tail`.
        let tail = self.0.tail.load(Relaxed);
        // Acquire pairs with `claim`: a thief has finished reading a slot before we reuse it.
        if tail - self.0.head.load(Acquire) == CAPACITY {
            return Err(item);
        }
        self.0.ring[tail % CAPACITY].store(item.into_word(), Relaxed);
        // Release pairs with `span`: whoever sees the new tail sees the item.
        self.0.tail.store(tail + 1, Release);
        Ok(())
    }

    /// Takes the item at the head.
    pub fn pop(&mut self) -> Option<T> {
        loop {
            let (head, 1..) = self.0.span() else { return None };
            let word = self.0.ring[head % CAPACITY].load(Relaxed);
            if self.0.claim(head, 1) {
                // SAFETY: `push` put an item there, and the claim has made it ours alone.
                return Some(unsafe { T::from_word(word) });
            }
        }
    }

    /// Takes the older half of the ring, to make room.
    pub fn shed_half(&mut self, each: impl FnMut(T)) {
        self.0.take_half(each);
    }

    /// Puts `item` in the `next` slot, and returns what was there.
    pub fn push_next(&mut self, item: T) -> Option<T> {
        self.swap_next(item.into_word())
    }

    pub fn pop_next(&mut self) -> Option<T> {
        // Relaxed, since only we fill `next`.
        if self.0.next.load(Relaxed).is_null() {
            return None;
        }
        self.0.next_pops.store(self.0.next_pops.load(Relaxed) + 1, Relaxed);
        self.swap_next(ptr::null_mut())
    }

    /// How many items were in the ring, a moment ago.
    pub fn queued(&self) -> usize {
        self.0.span().1
    }

    fn swap_next(&mut self, word: *mut ()) -> Option<T> {
        // Release pairs with `steal_next` and `is_empty`. What we take out, we put in ourselves.
        let old = self.0.next.swap(word, Release);
        // SAFETY: `next` is null or an item, and the swap has made that ours alone.
        (!old.is_null()).then(|| unsafe { T::from_word(old) })
    }
}

impl<T: Word> Stealer<T> {
    /// Takes the older half of the ring, rounded up, so that thieves need not come often.
    pub fn steal_half(&self, each: impl FnMut(T)) {
        self.0.take_half(each);
    }

    /// Takes the item in `next`, unless the owner comes for that slot during `grace`. Tasks that
    /// keep waking each other are faster left on one core.
    pub fn steal_next(&self, grace: impl FnOnce()) -> Option<T> {
        let pops = self.0.next_pops.load(Relaxed);
        // Relaxed, since this only decides whether to try.
        if self.0.next.load(Relaxed).is_null() {
            return None;
        }
        grace();
        if self.0.next_pops.load(Relaxed) != pops {
            return None;
        }
        // Acquire pairs with `swap_next`.
        let word = self.0.next.swap(ptr::null_mut(), Acquire);
        // SAFETY: `next` is null or an item, and the swap has made that ours alone.
        (!word.is_null()).then(|| unsafe { T::from_word(word) })
    }

    /// Whether there was nothing to take, a moment ago.
    pub fn is_empty(&self) -> bool {
        // A yield fills the ring and then empties `next`. Looking in that same order could find
        // both empty, so we look in the other. Acquire pairs with `swap_next`.
        self.0.next.load(Acquire).is_null() && self.0.span().1 == 0
    }
}

impl<T: Word> Shared<T> {
    /// The head, and how many items follow it.
    fn span(&self) -> (usize, usize) {
        loop {
            // Acquire pairs with `claim`, so the tail that we read next is not behind this head.
            let head = self.head.load(Acquire);
            // Acquire pairs with `push`.
            let length = self.tail.load(Acquire) - head;
            // Between the two loads the queue may have moved a long way on.
            if length <= CAPACITY {
                return (head, length);
            }
        }
    }

    /// Moves the head past `count` items, unless someone else has moved it first.
    fn claim(&self, head: usize, count: usize) -> bool {
        // Release pairs with `push` and `span`. The `span` that found `head` has done the acquiring.
        self.head.compare_exchange(head, head + count, Release, Relaxed).is_ok()
    }

    /// Never inlined, so that its kilobyte of copies is not part of every task's stack frame.
    #[inline(never)]
    fn take_half(&self, each: impl FnMut(T)) {
        loop {
            let (head, length @ 1..) = self.span() else { return };
            let words = &mut [ptr::null_mut(); CAPACITY / 2][..length.div_ceil(2)];
            for (offset, word) in words.iter_mut().enumerate() {
                *word = self.ring[(head + offset) % CAPACITY].load(Relaxed);
            }
            if self.claim(head, words.len()) {
                // SAFETY: `push` put items there, and the claim has made them ours alone.
                return words.iter().map(|&word| unsafe { T::from_word(word) }).for_each(each);
            }
        }
    }
}
