//! Who owns a processor: the worker, or sysmon.
//!
//! While a task runs, its worker leaves the processor in this word. Whoever swaps the pointer out
//! owns the processor, so a worker may touch it only by taking it first, and sysmon can take it at
//! any other time. Chapter 14 does this with a mutex.
//!
//! The pointer's low bits are marks. A new lease has none, and sysmon adds one on each visit, so the
//! marks tell it that this is still the same task, and no task has to read the clock:
//!
//! ```text
//!   (none) -> SEEN -> a time slice later, OVERDUE -> taken, leaving OVERDUE alone: a hog
//!   IN_CALL -> CALL_SEEN -> taken, leaving null
//! ```

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::primitives::AtomicPtr;

const SEEN: usize = 1;
const OVERDUE: usize = 2;
const IN_CALL: usize = 4;
const CALL_SEEN: usize = 8;
const MARKS: usize = 15;

/// Only one thread may call the worker's methods. Looking at marks is Relaxed throughout: they guard
/// no memory, and every change of owner is a compare-and-swap on the whole word.
#[repr(align(128))]
pub struct Lease<P> {
    word: AtomicPtr<P>,
    processor: PhantomData<std::sync::Mutex<Box<P>>>,
}

/// What sysmon found.
pub enum Visit<P> {
    /// A task that it had not seen before, whose time slice starts now.
    NewTask,
    /// A processor, which it now owns.
    Took(Box<P>),
    Nothing,
}

/// The worker's side.
impl<P> Lease<P> {
    pub fn new() -> Lease<P> {
        const { assert!(align_of::<P>() > MARKS, "the marks need the pointer's low bits") };
        Lease { word: AtomicPtr::new(ptr::null_mut()), processor: PhantomData }
    }

    /// Lends `processor` to the task that is about to run.
    pub fn begin(&self, processor: Box<P>) {
        // Release pairs with `exchange`: if sysmon takes the processor, it sees it as we left it.
        self.word.store(Box::into_raw(processor), Release);
    }

    /// Takes the processor back, unless sysmon has taken it.
    pub fn end(&self) -> Option<Box<P>> {
        // Relaxed, since what we take out, we put in ourselves.
        let processor = unmarked(self.word.swap(ptr::null_mut(), Relaxed));
        // SAFETY: it is the box from `begin`, and the swap has made it ours alone.
        (!processor.is_null()).then(|| unsafe { Box::from_raw(processor) })
    }

    /// Calls `action` with the processor if it is still here, keeping it from sysmon meanwhile.
    #[inline]
    pub fn with_processor<R>(&self, action: impl FnOnce(Option<&mut P>) -> R) -> R {
        let Some(word) = self.change_own(|_| ptr::null_mut()) else { return action(None) };
        // SAFETY: it is the box from `begin`, and is ours alone until the store below.
        let result = action(Some(unsafe { &mut *unmarked(word) }));
        // Release pairs with `exchange`, as in `begin`.
        self.word.store(word, Release);
        result
    }

    /// Notes that the task is in a call that may block.
    pub fn enter_call(&self) {
        self.change_own(|word| marked(word, IN_CALL));
    }

    pub fn leave_call(&self) {
        self.change_own(|word| word.map_addr(|bits| bits & !(IN_CALL | CALL_SEEN)));
    }

    /// Whether the task's slice is over, or its processor is gone.
    pub fn must_yield(&self) -> bool {
        let word = self.word.load(Relaxed);
        word.is_null() || word.addr() & OVERDUE != 0
    }

    /// Changes a word that holds a processor, and returns what it was.
    fn change_own(&self, change: impl Fn(*mut P) -> *mut P) -> Option<*mut P> {
        let if_present = |word: *mut P| (!unmarked(word).is_null()).then(|| change(word));
        // Relaxed, as in `end`. A read-modify-write keeps the last Release in force for sysmon.
        self.word.fetch_update(Relaxed, Relaxed, if_present).ok()
    }
}

/// Sysmon's side.
impl<P> Lease<P> {
    /// Takes one step along the diagram: Go's `retake`. `slice_is_over` counts from the last
    /// `NewTask`, and a hog keeps its processor unless `may_add_hog`.
    pub fn visit(&self, slice_is_over: bool, may_add_hog: bool) -> Visit<P> {
        let word = self.word.load(Relaxed);
        let has = |mark| word.addr() & mark != 0;
        if unmarked(word).is_null() {
            return Visit::Nothing;
        }
        if has(CALL_SEEN) {
            return self.take(word, 0);
        }
        if has(OVERDUE) && !has(IN_CALL) && may_add_hog {
            return self.take(word, OVERDUE);
        }
        let call_mark = if has(IN_CALL) { CALL_SEEN } else { 0 };
        let slice_mark = if has(SEEN) && slice_is_over { OVERDUE } else { SEEN };
        let was_marked = self.exchange(word, marked(word, call_mark | slice_mark));
        if was_marked && !has(SEEN) { Visit::NewTask } else { Visit::Nothing }
    }

    /// Whether the task lost its processor by running too long, and is running still.
    pub fn is_hog(&self) -> bool {
        self.word.load(Relaxed).addr() == OVERDUE
    }

    /// Whether the task is in a call that may block, and still has its processor.
    pub fn is_in_call(&self) -> bool {
        self.word.load(Relaxed).addr() & IN_CALL != 0
    }

    fn take(&self, word: *mut P, leaving: usize) -> Visit<P> {
        if !self.exchange(word, ptr::without_provenance_mut(leaving)) {
            return Visit::Nothing;
        }
        // SAFETY: it is the box from `begin`, and the exchange has made it ours alone.
        Visit::Took(unsafe { Box::from_raw(unmarked(word)) })
    }

    /// Fails if the worker has moved on, and then the next visit starts afresh.
    fn exchange(&self, old: *mut P, new: *mut P) -> bool {
        // Acquire pairs with `begin` and `with_processor`.
        self.word.compare_exchange(old, new, Acquire, Relaxed).is_ok()
    }
}

fn marked<P>(word: *mut P, marks: usize) -> *mut P {
    word.map_addr(|bits| bits | marks)
}

fn unmarked<P>(word: *mut P) -> *mut P {
    word.map_addr(|bits| bits & !MARKS)
}
