//! The handshake between a new timer and the thread that is going to sleep in the poller.

use std::sync::Arc;

use loom::thread::{self, JoinHandle};

use super::state::timers::Timers;
use crate::explore::{exhaustively, with_preemptions};
use crate::stand_ins::scheduler::park::waker;
use crate::stand_ins::state::clock::Moment;

const SOON: Moment = 200;
const LATER: Moment = 300;

/// The thread's result is whether it would interrupt the poller.
fn start(timers: &Arc<Timers>, shard: usize, due: Moment) -> JoinHandle<bool> {
    let timers = timers.clone();
    thread::spawn(move || timers.start(shard, due, waker()).1)
}

pub fn the_poller_sees_a_new_timer_or_is_interrupted() {
    exhaustively(|| {
        let timers = Arc::new(Timers::new(2));
        timers.start(0, LATER, waker());
        let starter = start(&timers, 1, SOON);
        let wakes_at = timers.plan_sleep();
        assert!(starter.join().unwrap() || wakes_at == SOON, "the poller oversleeps");
    });
}

/// One timer may leave the interruption to the other, or find its shard's `earliest` set already.
pub fn two_new_timers_need_only_one_interruption() {
    for shard in [0, 1] {
        with_preemptions(3, move || {
            let timers = Arc::new(Timers::new(2));
            let starters = [start(&timers, 0, SOON), start(&timers, shard, LATER)];
            let wakes_at = timers.plan_sleep();
            let interrupts = starters.map(|starter| starter.join().unwrap());
            assert!(interrupts.contains(&true) || wakes_at == SOON, "the poller oversleeps");
        });
    }
}
