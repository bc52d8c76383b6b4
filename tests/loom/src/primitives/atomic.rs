//! loom's atomics, with two gaps filled.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use loom::sync::atomic as base;
pub use loom::sync::atomic::{Ordering, fence};

/// loom reorders a write only with the latest access before it. If that is the writer's own load, as
/// in any compare-and-swap loop, an earlier load by another thread is never tried after the write.
/// So each load here first writes to `loads`, which orders no memory but makes loom try both ways.
#[derive(Default)]
pub struct Atomic<A> {
    value: A,
    loads: base::AtomicU8,
}

impl<A> Deref for Atomic<A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.value
    }
}

macro_rules! atomic {
    ($name:ident $(<$parameter:ident>)?, $value:ty) => {
        pub type $name $(<$parameter>)? = Atomic<base::$name $(<$parameter>)?>;

        #[allow(dead_code, reason = "not every type needs every method")]
        impl $(<$parameter>)? $name $(<$parameter>)? {
            pub fn new(value: $value) -> Self {
                Atomic { value: base::$name::new(value), loads: base::AtomicU8::new(0) }
            }

            pub fn load(&self, ordering: Ordering) -> $value {
                self.loads.swap(0, Relaxed);
                self.value.load(ordering)
            }

            pub fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                self.loads.swap(0, Relaxed);
                self.value.fetch_update(success, failure, change)
            }
        }
    };
}

atomic!(AtomicBool, bool);
atomic!(AtomicU8, u8);
atomic!(AtomicUsize, usize);
atomic!(AtomicPtr<T>, *mut T);

/// loom lets a SeqCst load miss an earlier SeqCst store, which the timers' handshake rules out. Here
/// those two meet at `order`, so the load sees the store, but only if both are SeqCst.
pub struct AtomicU64 {
    value: base::AtomicU64,
    order: base::AtomicU8,
}

impl AtomicU64 {
    pub fn new(value: u64) -> AtomicU64 {
        AtomicU64 { value: value.into(), order: base::AtomicU8::new(0) }
    }

    pub fn load(&self, ordering: Ordering) -> u64 {
        self.meet(ordering, Acquire);
        self.value.load(ordering)
    }

    pub fn store(&self, value: u64, ordering: Ordering) {
        // A swap, since loom does not order a plain store against another thread's `fetch_min`.
        self.value.swap(value, if ordering == SeqCst { Release } else { ordering });
        self.meet(ordering, Release);
    }

    pub fn fetch_min(&self, value: u64, ordering: Ordering) -> u64 {
        let old = self.value.fetch_min(value, ordering);
        self.meet(ordering, Release);
        old
    }

    fn meet(&self, ordering: Ordering, side: Ordering) {
        if ordering == SeqCst {
            self.order.swap(0, side);
        }
    }
}
