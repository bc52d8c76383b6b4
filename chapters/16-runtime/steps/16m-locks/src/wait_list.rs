//! A queue of waiters, any of whom can leave it in constant time.
//!
//! It is a doubly linked list whose links are indexes, so it needs no `unsafe`, and no allocation
//! once it has grown. An entry outlives its place in the queue: whoever serves it leaves the answer
//! in it, and the waiter that added it always comes back to remove it.

use std::iter;

use slab::Slab;

/// Names one entry. It cannot be copied, so an entry is removed only once.
pub struct Key(u32);

pub struct WaitList<T> {
    entries: Slab<Entry<T>>,
    first: Option<u32>,
    last: Option<u32>,
}

struct Entry<T> {
    value: T,
    is_queued: bool,
    before: Option<u32>,
    after: Option<u32>,
}

impl<T> Default for WaitList<T> {
    fn default() -> WaitList<T> {
        WaitList::new()
    }
}

impl<T> WaitList<T> {
    pub const fn new() -> WaitList<T> {
        WaitList { entries: Slab::new(), first: None, last: None }
    }

    #[inline]
    pub fn push_back(&mut self, value: T) -> Key {
        self.insert(value, self.last, None)
    }

    pub fn push_front(&mut self, value: T) -> Key {
        self.insert(value, None, self.first)
    }

    /// Takes the first entry out of the queue, but keeps it for its waiter.
    #[inline]
    pub fn serve_first(&mut self) -> Option<&mut T> {
        let index = self.first?;
        self.unlink(index);
        Some(&mut self.entry(index).value)
    }

    /// Removes an entry, whether or not it has been served.
    #[inline]
    pub fn remove(&mut self, Key(index): Key) -> T {
        if self.entry(index).is_queued {
            self.unlink(index);
        }
        self.entries.remove(index as usize).value
    }

    pub fn is_first(&self, &Key(index): &Key) -> bool {
        self.first == Some(index)
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// Those that are still queued, in order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let entry = |index: Option<u32>| Some(&self.entries[index? as usize]);
        iter::successors(entry(self.first), move |this| entry(this.after)).map(|this| &this.value)
    }

    #[inline]
    fn insert(&mut self, value: T, before: Option<u32>, after: Option<u32>) -> Key {
        let index = self.entries.insert(Entry { value, is_queued: true, before, after }) as u32;
        self.join(before, Some(index));
        self.join(Some(index), after);
        Key(index)
    }

    #[inline]
    fn unlink(&mut self, index: u32) {
        let entry = self.entry(index);
        entry.is_queued = false;
        let (before, after) = (entry.before, entry.after);
        self.join(before, after);
    }

    /// Makes two entries neighbours. `None` stands for that end of the queue.
    #[inline]
    fn join(&mut self, before: Option<u32>, after: Option<u32>) {
        match before {
            Some(index) => self.entry(index).after = after,
            None => self.first = after,
        }
        match after {
            Some(index) => self.entry(index).before = before,
            None => self.last = before,
        }
    }

    fn entry(&mut self, index: u32) -> &mut Entry<T> {
        &mut self.entries[index as usize]
    }
}
