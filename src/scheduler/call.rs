//! A task that is about to block its thread: Go's `entersyscall` and `exitsyscall`.

use super::current::{Worker, with_task};
use super::sysmon;
use crate::state::status::Activity;
use crate::state::trace::Event;
use crate::structures::idle::Surroundings;

/// Most calls are over before a hand-off could be, so the processor is left for sysmon to take.
/// But it goes at once if tasks are waiting, and no other processor is free to run them.
pub fn enter() {
    with_task(|worker, task| {
        let shared = &worker.shared;
        shared.trace(Event::EnterBlocking { task: task.id() });
        task.set_activity(Activity::Blocking);
        worker.is_blocking.set(true);
        worker.lease.enter_call();
        if shared.idle.has_idle_processor() {
            return;
        }
        if shared.has_queued_tasks() {
            hand_off(worker);
        } else {
            // Nobody may be left to poll, so sysmon should not take a whole nap to notice.
            sysmon::summon(shared);
        }
    });
}

/// If the processor has gone, the task queues for another at its next safe point.
pub fn leave() {
    with_task(|worker, task| {
        worker.shared.trace(Event::LeaveBlocking { task: task.id() });
        task.set_activity(Activity::Running);
        worker.is_blocking.set(false);
        worker.lease.leave_call();
    });
}

/// Called before a wait that keeps the thread, which a task does inside `blocking` or while it
/// unwinds. What it is waiting for may need this very processor.
#[cold]
pub fn give_up_processor() {
    with_task(|worker, _| {
        // An unwinding task has no permit, and cannot park to wait for one.
        if !worker.is_blocking.get() && !worker.is_extra.replace(true) {
            worker.shared.idle.adjust_worker_limit(1);
        }
        hand_off(worker);
    });
}

fn hand_off(worker: &Worker) {
    if let Some(processor) = worker.lease.end() {
        worker.shared.trace(Event::HandOff { processor: processor.index, is_hog: false });
        worker.shared.idle.hand_off(&worker.shared, processor);
    }
}
