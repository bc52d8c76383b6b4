//! The right to run tasks, and the queue that goes with it: Go's P.

use super::shared::Shared;
use super::task::Runnable;
use super::trace::{Event, Place};
use crate::structures::run_queue::{CAPACITY, Owner};

/// A processor that never runs dry still looks beyond its own queue once in this many turns. The
/// number is Go's: a prime, so that it does not fall into step with a pattern in the tasks.
const LOOK_AROUND_EVERY: u32 = 61;

/// Two tasks that keep waking each other would hold the `next` slot for ever. After this many
/// turns in a row, the ring has one.
const NEXT_TURNS_IN_A_ROW: u32 = 8;

/// While the ring is long, events are best left with the kernel, which keeps them in order. But
/// tasks that only yield keep it long for ever, so we put off no more than this many polls.
const MAX_POLLS_PUT_OFF: u32 = 8;

/// Aligned so that no two share a cache line, and so that a lease has bits for its marks.
#[repr(align(128))]
pub struct Processor {
    pub index: usize,
    queue: Owner<Runnable>,
    turns: u32,
    last_tick: u32,
    next_turns: u32,
    polls_put_off: u32,
}

impl Processor {
    pub fn new(index: usize, queue: Owner<Runnable>) -> Processor {
        Processor { index, queue, turns: 0, last_tick: 0, next_turns: 0, polls_put_off: 0 }
    }

    /// Queues a task at the back. A full ring first sends its older half to the global queue.
    #[inline]
    pub fn push(&mut self, task: Runnable, shared: &Shared) {
        self.make_room(shared);
        self.push_into_room(task, shared);
    }

    /// Queues a task at the front, while what its waker did for it is still in this core's cache.
    #[inline]
    pub fn push_next(&mut self, task: Runnable, shared: &Shared) {
        shared.trace(Event::Queue { task: task.id(), place: Place::Next(self.index) });
        if let Some(displaced) = self.queue.push_next(task) {
            self.push(displaced, shared);
        }
    }

    #[inline]
    pub fn pop(&mut self, shared: &Shared) -> Option<Runnable> {
        if let Some(next) = self.queue.pop_next() {
            if self.next_turns < NEXT_TURNS_IN_A_ROW || self.queue.queued() == 0 {
                self.next_turns = self.next_turns.saturating_add(1);
                return Some(next);
            }
            self.push(next, shared);
        }
        self.next_turns = 0;
        self.queue.pop()
    }

    /// Moves a batch over from the global queue, to pay for its lock once. Returns its size.
    pub fn take_from_global(&mut self, shared: &Shared) -> usize {
        if shared.global_queue.is_empty() {
            return 0;
        }
        self.make_room(shared);
        // Filling the ring would only send its older half straight back.
        let room = (CAPACITY / 2).saturating_sub(self.queue.queued()).max(1);
        shared.global_queue.edit(|tasks| {
            let count = room.min(tasks.len());
            tasks.drain(..count).for_each(|task| self.push_into_room(task, shared));
            count
        })
    }

    /// Moves half of another processor's ring into ours, which must be empty.
    pub fn steal_from(&mut self, victim: usize, shared: &Shared) {
        shared.stealers[victim].steal_half(|task| {
            shared.trace(Event::Steal { task: task.id(), victim });
            self.push_into_room(task, shared);
        });
    }

    /// Counts a turn, and says whether to look beyond this processor. Turns can be long, so each
    /// of sysmon's ticks is such a time too.
    pub fn is_time_to_look_around(&mut self, tick: u32) -> bool {
        self.turns += 1;
        let is_time = self.turns == LOOK_AROUND_EVERY || tick != self.last_tick;
        if is_time {
            (self.turns, self.last_tick) = (0, tick);
        }
        is_time
    }

    /// Says whether to ask the kernel for events on this look around.
    pub fn is_time_to_poll(&mut self) -> bool {
        let is_time =
            self.queue.queued() <= CAPACITY / 2 || self.polls_put_off == MAX_POLLS_PUT_OFF;
        self.polls_put_off = if is_time { 0 } else { self.polls_put_off + 1 };
        is_time
    }

    #[inline]
    fn make_room(&mut self, shared: &Shared) {
        if self.queue.queued() == CAPACITY {
            self.shed_half(shared);
        }
    }

    #[cold]
    fn shed_half(&mut self, shared: &Shared) {
        let mut older = Vec::with_capacity(CAPACITY / 2);
        self.queue.shed_half(|task| older.push(task));
        shared.push_global(older);
    }

    #[inline]
    fn push_into_room(&mut self, task: Runnable, shared: &Shared) {
        shared.trace(Event::Queue { task: task.id(), place: Place::Ring(self.index) });
        assert!(self.queue.push(task).is_ok(), "the caller has made sure of the room");
    }
}
