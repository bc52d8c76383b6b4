//! The run queue that every thread shares.

use std::sync::{Condvar, Mutex};

use crate::task::{Task, TaskList};

#[derive(Default)]
pub struct GlobalQueue {
    state: Mutex<State>,
    task_arrived: Condvar,
}

#[derive(Default)]
struct State {
    tasks: TaskList,
    /// How many workers are asleep in `pop`. A notification is a system call, so none is wasted.
    sleepers: usize,
}

impl GlobalQueue {
    pub fn push(&self, tasks: impl IntoIterator<Item = Box<Task>>) {
        let mut state = self.state.lock().unwrap();
        state.tasks.extend(tasks);
        let wanted = state.sleepers.min(state.tasks.len());
        // A worker woken while we hold the lock would only go back to sleep on that.
        drop(state);
        for _ in 0..wanted {
            self.task_arrived.notify_one();
        }
    }

    /// Takes the oldest task, and sleeps if there is none. No wake-up is lost, because `wait` gives
    /// up the lock and falls asleep in one step.
    pub fn pop(&self) -> Box<Task> {
        let mut state = self.state.lock().unwrap();
        loop {
            if let Some(task) = state.tasks.pop_front() {
                return task;
            }
            state.sleepers += 1;
            state = self.task_arrived.wait(state).unwrap();
            state.sleepers -= 1;
        }
    }
}
