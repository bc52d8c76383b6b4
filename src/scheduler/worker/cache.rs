//! What a worker keeps of the tasks that end on it, for the next that start: Go's `gFree` and
//! `stackcache`. It saves each task two allocations, and most of its visits to locks.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex};
use std::{io, mem};

use crate::scheduler::Scheduler;
use crate::stack::Stack;
use crate::stack::pool::StackPool;
use crate::task::{Task, TaskList};

/// How many reservations move between the pool and a cache at once.
const BATCH: usize = 32;

/// About five megabytes of them.
const MOST_TASKS: usize = 1 << 14;

/// A cache serves one runtime only.
#[derive(Default)]
pub struct Cache {
    /// An old waker may still reach one of these, but that is only a wake-up for no reason.
    finished: RefCell<TaskList>,
    /// Reservations that are not yet any task's.
    reservations: Cell<usize>,
    /// The stack of the task that ended last.
    last_used: Cell<Option<Stack>>,
}

impl Cache {
    /// A task with no body, and with a stack reserved.
    #[inline]
    pub fn new_task(&self, scheduler: &Arc<Scheduler>) -> io::Result<Box<Task>> {
        let pool = &scheduler.stacks;
        self.reservations.set(match self.reservations.get() {
            0 => pool.reserve().map(|()| pool.reserve_spares(BATCH))?,
            count => count - 1,
        });
        let mut finished = self.finished.borrow_mut();
        if finished.is_empty() {
            *finished = scheduler.spare_tasks.take();
        }
        Ok(finished.pop_back().unwrap_or_else(|| Task::new(scheduler.clone())))
    }

    /// As [`StackPool::take`]. A task that gets our stack leaves us its reservation.
    #[inline]
    pub fn take_stack(&self, pool: &StackPool) -> Stack {
        let Some(stack) = self.last_used.take() else { return pool.take() };
        self.reservations.update(|count| count + 1);
        stack
    }

    #[inline]
    pub fn keep(&self, scheduler: &Scheduler, task: Box<Task>, stack: Stack) {
        let pool = &scheduler.stacks;
        if let Some(older) = self.last_used.replace(Some(stack)) {
            pool.give_back(older);
        } else if self.reservations.get() >= 2 * BATCH {
            pool.cancel_reservations(self.reservations.take());
        }
        self.finished.borrow_mut().push_back(task);
        if self.finished.borrow().len() > MOST_TASKS || scheduler.shutdown.has_begun() {
            self.empty(scheduler);
        }
    }

    /// Gives everything back, so that an idle worker hoards nothing.
    pub fn empty(&self, scheduler: &Scheduler) {
        scheduler.spare_tasks.add(scheduler, self.finished.take());
        let (reservations, stack) = (self.reservations.take(), self.last_used.take());
        if reservations > 0 || stack.is_some() {
            scheduler.stacks.cancel_reservations(reservations);
            stack.into_iter().for_each(|stack| scheduler.stacks.give_back(stack));
            scheduler.housekeeper.call();
        }
        scheduler.shutdown.note_ending(&scheduler.registry);
    }
}

/// Finished tasks that no worker holds, until one runs short or the housekeeper frees them: Go's
/// `sched.gFree`.
#[derive(Default)]
pub struct SpareTasks(Mutex<TaskList>);

impl SpareTasks {
    fn add(&self, scheduler: &Scheduler, mut tasks: TaskList) {
        if tasks.is_empty() {
            return;
        }
        let mut spare = self.0.lock().unwrap();
        spare.append(&mut tasks);
        // A shutdown begins and then frees, so under the lock either we see it or it sees these.
        let is_worth_keeping = spare.len() <= MOST_TASKS && !scheduler.shutdown.has_begun();
        drop(spare);
        if is_worth_keeping { scheduler.housekeeper.call() } else { scheduler.free_spare_tasks() }
    }

    fn take(&self) -> TaskList {
        mem::take(&mut self.0.lock().unwrap())
    }
}

impl Scheduler {
    pub fn free_spare_tasks(&self) {
        let entries = self.spare_tasks.take().into_iter().filter_map(|task| task.entry);
        entries.for_each(|entry| self.registry.remove(entry));
    }
}
