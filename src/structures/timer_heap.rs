//! Values filed under the time at which they are due: a binary heap that can cancel.
//!
//! Each timer knows its place in the heap, so cancelling takes it straight out. Go marks it dead and
//! sweeps later, and chapter 9's sorted map allocates as it goes.

use slab::Slab;

/// Names one timer. Whoever starts a timer always comes back with this to `remove` it.
pub struct TimerKey(usize);

pub struct TimerHeap<T> {
    /// No node is due before its parent, which is at `(place - 1) / 2`.
    heap: Vec<Node>,
    /// `None` for a timer that has fired.
    timers: Slab<Option<Timer<T>>>,
}

struct Node {
    due: u64,
    key: usize,
}

struct Timer<T> {
    value: T,
    place: usize,
}

impl<T> TimerHeap<T> {
    pub fn new() -> TimerHeap<T> {
        TimerHeap { heap: Vec::new(), timers: Slab::new() }
    }

    pub fn start(&mut self, due: u64, value: T) -> TimerKey {
        let place = self.heap.len();
        let key = self.timers.insert(Some(Timer { value, place }));
        self.heap.push(Node { due, key });
        self.settle(place);
        TimerKey(key)
    }

    /// Forgets a timer, and returns its value if it had not fired.
    pub fn remove(&mut self, TimerKey(key): TimerKey) -> Option<T> {
        let place = self.timers[key].as_ref().map(|timer| timer.place);
        let value = place.map(|place| self.take(place));
        self.timers.remove(key);
        value
    }

    pub fn pending(&self) -> usize {
        self.heap.len()
    }

    pub fn earliest(&self) -> Option<u64> {
        self.heap.first().map(|node| node.due)
    }

    /// Fires the first timer, if it is due at `now`.
    pub fn pop_due(&mut self, now: u64) -> Option<T> {
        (self.earliest()? <= now).then(|| self.take(0))
    }

    /// Takes a node out, and fills the hole with the last.
    fn take(&mut self, place: usize) -> T {
        let node = self.heap.swap_remove(place);
        if place < self.heap.len() {
            self.settle(place);
        }
        self.timers[node.key].take().expect("a timer in the heap has not fired").value
    }

    /// Moves the one node that may be out of order up or down to where it belongs.
    fn settle(&mut self, mut place: usize) {
        while let Some(other) = self.later_parent(place).or_else(|| self.earlier_child(place)) {
            self.heap.swap(place, other);
            self.record(place);
            place = other;
        }
        self.record(place);
    }

    fn later_parent(&self, place: usize) -> Option<usize> {
        let parent = place.checked_sub(1)? / 2;
        (self.heap[parent].due > self.heap[place].due).then_some(parent)
    }

    fn earlier_child(&self, place: usize) -> Option<usize> {
        let children = 2 * place + 1..self.heap.len().min(2 * place + 3);
        let earliest = children.min_by_key(|&child| self.heap[child].due)?;
        (self.heap[earliest].due < self.heap[place].due).then_some(earliest)
    }

    fn record(&mut self, place: usize) {
        let timer = self.timers[self.heap[place].key].as_mut();
        timer.expect("a timer in the heap has not fired").place = place;
    }
}
