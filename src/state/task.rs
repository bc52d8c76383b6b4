//! A function with a stack of its own: Go's G.
//!
//! Many may hold an `Arc<Task>`: its handle, its timer, a channel. The right to *run* it is a
//! [`Runnable`], and there is at most one of those. It is in a run queue, or with the worker that is
//! running the task. Parking destroys it, and the first wake-up after that makes a new one.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::registry::Entry;
use super::shared::Shared;
use super::status::{Activity, Status};
use crate::platform::stack_pool::Stack;
use crate::structures::park_word::ParkWord;
use crate::structures::word::Word;

/// What a task does, and where its result goes.
pub trait Body: Send + Sync {
    /// Called once, on the task's stack. It must not unwind.
    fn run(&self);
    /// Tells whoever is waiting for the result that it will not come.
    fn abandon(&self);
}

/// The body is the last field and has any size, so a task is one allocation.
#[repr(C)]
pub struct Task<B: ?Sized = dyn Body> {
    /// A pointer to a `dyn` is two words, and a run queue's slot is one. So a queue holds the plain
    /// address, and finds the whole pointer here, in the first field.
    this: Cell<Option<NonNull<Task>>>,
    pub id: u64,
    pub shared: Arc<Shared>,
    pub spawned_at: &'static Location<'static>,
    status: Status,
    /// How many tasks may be borrowing from this one's stack.
    pub scoped_children: AtomicUsize,
    park_word: ParkWord,
    context: Context,
    pub body: B,
}

/// What only the holder of the [`Runnable`] may touch.
pub struct Context {
    /// `None` until the task first runs.
    pub stack: Cell<Option<Stack>>,
    pub stack_pointer: Cell<*mut usize>,
    pub registry_entry: Cell<Entry>,
    /// Whether shutdown has had its one go at unwinding this task.
    pub was_unwound: Cell<bool>,
    /// Kept only while tests force migration.
    pub last_worker: Cell<usize>,
}

// SAFETY: `this` is written before the task is shared, and `context` is reached only through the
// one `Runnable`. What is on the stack moves with it, as the caller of `Runtime::run` has allowed.
unsafe impl<B: Body + ?Sized> Sync for Task<B> {}
// SAFETY: as for `Sync`.
unsafe impl<B: Body + ?Sized> Send for Task<B> {}
impl<B: ?Sized> UnwindSafe for Task<B> {}
impl<B: ?Sized> RefUnwindSafe for Task<B> {}

impl<B: Body> Task<B> {
    /// # Safety
    ///
    /// Whatever `body` borrows must live until its `run` has returned, and from then on the body
    /// must hold nothing that is borrowed.
    #[track_caller]
    pub unsafe fn new(id: u64, shared: Arc<Shared>, body: B) -> (Arc<Task<B>>, Runnable) {
        let task = Arc::new(Task {
            this: Cell::new(None),
            id,
            spawned_at: Location::caller(),
            status: Status::runnable(shared.rough_millisecond()),
            shared,
            scoped_children: AtomicUsize::new(0),
            park_word: ParkWord::default(),
            context: Context {
                stack: Cell::new(None),
                stack_pointer: Cell::new(ptr::null_mut()),
                registry_entry: Cell::default(),
                was_unwound: Cell::new(false),
                last_worker: Cell::new(0),
            },
            body,
        });
        // SAFETY: this only erases the lifetime, which the caller answers for.
        let erased = unsafe { mem::transmute::<Arc<Task<dyn Body + '_>>, Arc<Task>>(task.clone()) };
        erased.this.set(NonNull::new(Arc::as_ptr(&erased).cast_mut()));
        (task, Runnable(erased, PhantomData))
    }
}

impl Task {
    /// Returns the right to run the task if it was parked. Otherwise its next park is refused.
    #[must_use]
    #[inline]
    pub fn wake(self: Arc<Task>) -> Option<Runnable> {
        self.park_word.wake().then(|| Runnable(self, PhantomData))
    }

    /// What the task is doing, and the millisecond since when.
    pub fn activity(&self) -> (Activity, u64) {
        let is_parked = self.park_word.is_parked();
        match self.status.get() {
            // A waker does not stop to update the status.
            (Activity::Parked { .. }, since) if !is_parked => (Activity::Runnable, since),
            status => status,
        }
    }
}

/// The right to run a task. It can be sent but not shared.
pub struct Runnable(Arc<Task>, PhantomData<Cell<()>>);

impl Runnable {
    pub fn task(&self) -> &Arc<Task> {
        &self.0
    }

    pub fn id(&self) -> u64 {
        self.0.id
    }

    #[inline]
    pub fn set_activity(&self, activity: Activity) {
        self.0.status.set(activity, self.0.shared.rough_millisecond());
    }

    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Parks a task that has left its stack, or gives it back if it has been woken meanwhile.
    #[must_use]
    #[inline]
    pub fn park(self) -> Option<Runnable> {
        (!self.0.park_word.commit()).then_some(self)
    }

    /// Uses up the wake-up that ended a park.
    pub fn resume(&self) {
        self.0.park_word.resume();
    }
}

// SAFETY: the word is the address of an allocation, and `this` leads back from it.
unsafe impl Word for Arc<Task> {
    fn into_word(self) -> *mut () {
        Arc::into_raw(self).cast_mut().cast()
    }

    unsafe fn from_word(word: *mut ()) -> Arc<Task> {
        // SAFETY: the word holds a count on a task, which starts with the pointer that `new` stored.
        unsafe { Arc::from_raw(word.cast::<*const Task>().read()) }
    }
}

// SAFETY: as for `Arc<Task>`. A word is used once, so there is still only one `Runnable`.
unsafe impl Word for Runnable {
    fn into_word(self) -> *mut () {
        self.0.into_word()
    }

    unsafe fn from_word(word: *mut ()) -> Runnable {
        // SAFETY: the caller says that the word came from `into_word`.
        Runnable(unsafe { Word::from_word(word) }, PhantomData)
    }
}
