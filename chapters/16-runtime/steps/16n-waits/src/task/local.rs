//! Values that belong to a task, and go with it from thread to thread.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::rc::Rc;

use super::with_running;

/// Declares a [`LocalKey`], as [`thread_local!`] does.
#[macro_export]
macro_rules! task_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $first:expr);* $(;)?) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::LocalKey<$type> = $crate::LocalKey { first: || $first };
    )*};
}

/// A value of which each task has its own, made on first use and dropped as the task ends. A new task
/// inherits nothing. A plain thread counts as a task.
pub struct LocalKey<T: 'static> {
    #[doc(hidden)]
    pub first: fn() -> T,
}

/// A task's values, in the order in which they were made.
pub type Locals = RefCell<Vec<Local>>;

#[derive(Clone)]
pub struct Local {
    /// The address of its key.
    key: usize,
    /// `None` once it has been dropped.
    value: Option<Rc<dyn Any>>,
    /// A value with no destructor stays to the very end, for the others' destructors to use.
    has_destructor: bool,
}

impl<T> LocalKey<T> {
    /// Lends `action` this task's value. Unlike a thread-local's, it may be held across a switch.
    pub fn with<R>(&'static self, action: impl FnOnce(&T) -> R) -> R {
        let value = self.find().unwrap_or_else(|| self.keep((self.first)()));
        action(&value)
    }

    fn find(&'static self) -> Option<Rc<T>> {
        let key = ptr::from_ref(self).addr();
        let local = with_locals(|all| all.borrow().iter().rfind(|it| it.key == key).cloned())?;
        let value = local.value.expect("netpoller: a task-local was used after it was dropped");
        Some(value.downcast().expect("a key has one type"))
    }

    fn keep(&'static self, value: T) -> Rc<T> {
        let key = ptr::from_ref(self).addr();
        let value = Rc::new(value);
        let local =
            Local { key, value: Some(value.clone()), has_destructor: mem::needs_drop::<T>() };
        with_locals(|all| all.borrow_mut().push(local.clone()));
        value
    }
}

impl<T: Copy> LocalKey<Cell<T>> {
    /// As [`Cell::get`].
    pub fn get(&'static self) -> T {
        self.with(Cell::get)
    }
}

impl<T> LocalKey<Cell<T>> {
    /// As [`Cell::set`]. If this is the first use, the initialiser is not run.
    pub fn set(&'static self, value: T) {
        match self.find() {
            Some(cell) => cell.set(value),
            None => drop(self.keep(Cell::new(value))),
        }
    }
}

impl<T> LocalKey<RefCell<T>> {
    /// As [`with`](Self::with), inside the `RefCell`.
    pub fn with_borrow<R>(&'static self, action: impl FnOnce(&T) -> R) -> R {
        self.with(|cell| action(&cell.borrow()))
    }

    /// The same, to change it.
    pub fn with_borrow_mut<R>(&'static self, action: impl FnOnce(&mut T) -> R) -> R {
        self.with(|cell| action(&mut cell.borrow_mut()))
    }
}

/// Drops the caller's values, the newest first. A destructor may wait, panic, or make another.
#[inline]
pub fn drop_all() {
    let take_one = |all: &Locals| {
        let mut all = all.borrow_mut();
        let value =
            all.iter_mut().rev().filter(|it| it.has_destructor).find_map(|it| it.value.take());
        if value.is_none() {
            // The worker's cache will give this task to another.
            *all = Vec::new();
        }
        value
    };
    while let Some(value) = with_locals(take_one) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
    }
}

#[inline]
fn with_locals<R>(action: impl Fn(&Locals) -> R) -> R {
    with_running(|task| action(&task.locals)).unwrap_or_else(|| with_a_plain_threads(action))
}

/// Never inlined, since it reads thread-locals.
#[inline(never)]
fn with_a_plain_threads<R>(action: impl Fn(&Locals) -> R) -> R {
    struct Sweeper;
    impl Drop for Sweeper {
        fn drop(&mut self) {
            drop_all();
        }
    }
    thread_local! {
        /// It has no destructor of its own, so that its values' destructors can still reach it.
        static LOCALS: ManuallyDrop<Locals> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
        static SWEEPER: Sweeper = const { Sweeper };
    }
    let _ = SWEEPER.try_with(|_| ());
    LOCALS.with(|locals| action(locals))
}
