//! Tasks that borrow from their parent's stack.

use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::{io, thread};

use crate::job::{self, Handle};
use crate::scheduler::park::wake;
use crate::scheduler::preempt::safe_point;
use crate::scheduler::{self, Scheduler};
use crate::sync::WaitGroup;
use crate::task;
use crate::task::status::WaitReason;
use crate::task::waker::Waker;

/// Runs `body`, and waits for every task that it spawns on the scope, as [`std::thread::scope`] does.
///
/// # Panics
///
/// Outside a task. Otherwise only after the wait: if `body` panicked, or a task did and nobody
/// joined it.
#[track_caller]
pub fn scope<'env, F, T>(body: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let scheduler = match scheduler::current("scope") {
        Ok(scheduler) => scheduler,
        Err(error) => panic!("{error}"),
    };
    let parent = task::with_running(|task| task.waker.clone()).expect("we are in a task");
    let (children, unjoined_panics) = Default::default();
    let family = Arc::new(Family { scheduler, parent, children, unjoined_panics });
    let scope = Scope { family, lifetimes: PhantomData };
    let result = panic::catch_unwind(AssertUnwindSafe(|| body(&scope)));
    // Shutdown can unwind us out of this wait, but only once `scoped_children` is zero.
    scope.family.children.wait_as(WaitReason::Children);
    let value = result.unwrap_or_else(|payload| panic::resume_unwind(payload));
    assert!(scope.family.unjoined_panics.load(Relaxed) == 0, "a scoped task panicked");
    value
}

/// What [`scope`] lends to its closure.
pub struct Scope<'scope, 'env: 'scope> {
    family: Arc<Family>,
    /// Neither lifetime may shrink, or a task could borrow something that ends before the wait.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// On the heap, because the last child is still using it when its parent wakes.
struct Family {
    scheduler: Arc<Scheduler>,
    parent: Arc<Waker>,
    children: WaitGroup,
    /// Relaxed, since it is read only after the wait, whose lock orders it.
    unjoined_panics: AtomicIsize,
}

impl<'scope> Scope<'scope, '_> {
    /// Like [`spawn`](crate::spawn()), but the task may borrow whatever outlives the scope.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, work: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        match self.try_spawn(work) {
            Ok(handle) => handle,
            Err(error) => panic!("{error}"),
        }
    }

    /// Like [`try_spawn`](crate::try_spawn), but the task may borrow whatever outlives the scope.
    #[track_caller]
    pub fn try_spawn<F, T>(&'scope self, work: F) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        safe_point();
        let child = Child::new(self.family.clone());
        let epilogue = move |has_unwound| child.end(has_unwound);
        // SAFETY: `scope` neither returns nor unwinds until the epilogue has dropped `child`, and
        // the handle cannot leave the scope.
        let handle = unsafe { job::start(Some(&self.family.scheduler), work, epilogue) }?;
        Ok(ScopedJoinHandle { handle, family: &self.family })
    }
}

/// Holds a scope open until it is dropped.
struct Child(Arc<Family>);

impl Child {
    fn new(family: Arc<Family>) -> Child {
        family.children.add(1);
        // Relaxed: the spawner is the parent, or else someone for whom the parent is already waiting.
        family.parent.scoped_children.fetch_add(1, Relaxed);
        Child(family)
    }

    fn end(self, has_unwound: bool) {
        self.0.unjoined_panics.fetch_add(has_unwound.into(), Relaxed);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.0.children.done();
        // Release pairs with `unwind::next_step`. If the parent is not there, a wake-up is harmless.
        if self.0.parent.scoped_children.fetch_sub(1, Release) == 1 {
            wake(self.0.parent.clone());
        }
    }
}

/// The right to a scoped task's result.
pub struct ScopedJoinHandle<'scope, T> {
    handle: Handle<'scope, T>,
    family: &'scope Family,
}

impl<T> ScopedJoinHandle<'_, T> {
    /// As [`JoinHandle::join`](crate::JoinHandle::join). A panic that is returned here does not also
    /// make the scope panic.
    pub fn join(self) -> thread::Result<T> {
        let result = self.handle.join();
        self.family.unjoined_panics.fetch_sub(result.is_err().into(), Relaxed);
        result
    }

    /// Whether [`join`](Self::join) would return at once.
    pub fn is_finished(&self) -> bool {
        self.handle.is_finished()
    }
}
