//! Values that belong to a task, and go with it from thread to thread.

use std::any::Any;
use std::cell::{Cell, RefCell};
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

/// Each value, under its key's address. It is `None` once it has been dropped.
pub type Locals = RefCell<Vec<(usize, Option<Rc<dyn Any>>)>>;

impl<T> LocalKey<T> {
    /// Lends `action` this task's value. Unlike a thread-local's, it may be held across a switch.
    pub fn with<R>(&'static self, action: impl FnOnce(&T) -> R) -> R {
        let key = ptr::from_ref(self).addr();
        let found = with_locals(|all| all.borrow().iter().find(|it| it.0 == key).cloned());
        let value = found.map_or_else(|| self.make(key), |it| it.1);
        let value = value.expect("netpoller: a task-local was used after it was dropped");
        action(value.downcast_ref().expect("a key has one type"))
    }

    fn make(&self, key: usize) -> Option<Rc<dyn Any>> {
        let value: Option<Rc<dyn Any>> = Some(Rc::new((self.first)()));
        with_locals(|all| all.borrow_mut().push((key, value.clone())));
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
    /// As [`Cell::set`].
    pub fn set(&'static self, value: T) {
        self.with(|cell| cell.set(value));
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

/// Drops the calling task's values. A destructor may wait, panic, or make another.
#[inline]
pub fn drop_all() {
    let take_one = |all: &Locals| {
        let mut all = all.borrow_mut();
        let value = all.iter_mut().find_map(|it| it.1.take());
        // The worker's cache will give this task to another.
        value.is_none().then(|| all.clear());
        value
    };
    while let Some(value) = with_running(|task| take_one(&task.locals)).flatten() {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
    }
}

/// Never inlined, since on a plain thread it reads a thread-local.
#[inline(never)]
fn with_locals<R>(action: impl Fn(&Locals) -> R) -> R {
    thread_local!(static OF_THIS_THREAD: Locals = const { RefCell::new(Vec::new()) });
    with_running(|task| action(&task.locals)).unwrap_or_else(|| OF_THIS_THREAD.with(action))
}
