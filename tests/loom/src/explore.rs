//! What every model is written with.

use loom::cell::UnsafeCell;
use loom::model::Builder;

/// Runs `model` under every schedule that loom can tell apart.
pub fn exhaustively(model: impl Fn() + Send + Sync + 'static) {
    Builder::new().check(model);
}

/// Runs `model` under the schedules that interrupt a running thread at most `preemptions` times.
/// `LOOM_MAX_PREEMPTIONS` overrides that.
pub fn with_preemptions(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(model);
}

/// Ordinary memory. loom fails the model unless each use happens before the next, so it is safe to
/// pass between threads only if the orderings under test are strong enough.
#[derive(Default)]
pub struct Plain(UnsafeCell<usize>);

// SAFETY: loom runs all of a model's threads on one real thread, and panics before a racy access.
unsafe impl Sync for Plain {}

impl Plain {
    /// Uses the memory, and returns how often it has been used, this time included.
    pub fn touch(&self) -> usize {
        // SAFETY: as for `Sync`.
        self.0.with_mut(|count| unsafe {
            *count += 1;
            *count
        })
    }
}
