//! Whoever is waiting: a task, or a plain thread. Everything that can be waited for takes either.

use std::sync::Arc;
use std::thread::Thread;

use super::task::{Runnable, Task};
use super::trace::{Cause, Event};
use crate::structures::word::Word;

pub enum Waker {
    Task(Arc<Task>),
    Thread(Arc<Thread>),
}

impl Waker {
    /// Wakes a thread outright. A task that was parked is returned, for the caller to queue.
    #[must_use]
    #[inline(always)]
    pub fn wake(self, by: Cause) -> Option<Runnable> {
        match self {
            Waker::Task(task) => task
                .wake()
                .inspect(|task| task.task().shared.trace(Event::Wake { task: task.id(), by })),
            Waker::Thread(thread) => {
                thread.unpark();
                None
            }
        }
    }
}

/// Both pointers are aligned to eight bytes, so a low bit is free to tell them apart.
const IS_THREAD: usize = 1;

// SAFETY: each kind of word is far from 0 and 1, and the bit says which kind to undo.
unsafe impl Word for Waker {
    fn into_word(self) -> *mut () {
        match self {
            Waker::Task(task) => task.into_word(),
            Waker::Thread(thread) => thread.into_word().map_addr(|bits| bits | IS_THREAD),
        }
    }

    unsafe fn from_word(word: *mut ()) -> Waker {
        // SAFETY: without the bit, it is the word that the matching arm above began with.
        unsafe {
            match word.addr() & IS_THREAD {
                0 => Waker::Task(Word::from_word(word)),
                _ => Waker::Thread(Word::from_word(word.map_addr(|bits| bits & !IS_THREAD))),
            }
        }
    }
}
