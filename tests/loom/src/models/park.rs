//! Park and unpark. Whichever thread gets the right to run the task runs it there and then.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::sync::atomic::{AtomicBool, AtomicUsize};
use loom::thread;

use super::structures::park_word::ParkWord;
use crate::explore::{Plain, exhaustively};

struct Task {
    word: ParkWord,
    stack: Plain,
    /// What the task is waiting for. Relaxed, so only the park word carries it.
    news: Vec<AtomicBool>,
    endings: AtomicUsize,
}

impl Task {
    /// Runs until the task has all its news, or has parked.
    fn run(&self) {
        loop {
            self.stack.touch();
            if self.news.iter().all(|news| news.load(Relaxed)) {
                self.endings.fetch_add(1, Relaxed);
                return;
            }
            if self.word.commit() {
                return;
            }
            self.word.resume();
        }
    }

    fn tell(&self, which: usize) {
        self.news[which].store(true, Relaxed);
        if self.word.wake() {
            // The switch to its stack comes before anything that the task does.
            self.stack.touch();
            self.word.resume();
            self.run();
        }
    }
}

fn race_a_park_against(wakers: usize) {
    let task = Arc::new(Task {
        word: ParkWord::default(),
        stack: Plain::default(),
        news: (0..wakers).map(|_| AtomicBool::new(false)).collect(),
        endings: AtomicUsize::new(0),
    });
    let start = |which| {
        let task = task.clone();
        thread::spawn(move || task.tell(which))
    };
    let threads: Vec<_> = (0..wakers).map(start).collect();
    task.run();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    assert_eq!(task.endings.load(Relaxed), 1, "the task must end once");
}

pub fn a_wake_up_is_never_lost() {
    exhaustively(|| race_a_park_against(1));
}

pub fn two_wakers_never_both_run_the_task() {
    exhaustively(|| race_a_park_against(2));
}
