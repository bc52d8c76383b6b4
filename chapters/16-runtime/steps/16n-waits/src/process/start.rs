//! The waits on the way to starting a child. A context ends each of them.

use std::process::{Child, Command};
use std::sync::{Arc, Mutex, Weak};
use std::{io, thread};

use crate::blocking::{blocking, with_permit};
use crate::scheduler::Scheduler;
use crate::scheduler::park::{wake, waker};
use crate::scheduler::preempt::safe_point;
use crate::scheduler::semaphore::{Permit, Semaphore};
use crate::sync::Context;
use crate::task::status::WaitReason;
use crate::{platform, scheduler, task};

pub fn start(command: &mut Command, context: Option<&Context>) -> io::Result<Child> {
    let scheduler = scheduler::current("starting a child process")?;
    let start_child = || {
        context.map_or(Ok(()), Context::check)?;
        platform::process::spawn(command)
    };
    // A task that is unwinding, or inside `blocking`, has a thread already. It may also have the
    // permit that the lock's holder is waiting for.
    if thread::panicking() || task::with_running(|task| task.is_blocking.get()) != Some(false) {
        return blocking(start_child);
    }
    // One at a time, or a crowd of these slow calls would each be given a thread.
    let fork_lock = fork_lock(&scheduler);
    let _turn = acquire(&fork_lock, context)?;
    let permit = acquire(&scheduler.permits, context)?;
    with_permit(Some(permit), start_child)
}

/// Held while a child is started. It is taken before a permit, and never after. Each runtime has its
/// own, since a task that one runtime leaks may hold it for ever.
fn fork_lock(scheduler: &Arc<Scheduler>) -> Arc<Semaphore> {
    static LOCKS: Mutex<Vec<(Weak<Scheduler>, Arc<Semaphore>)>> = Mutex::new(Vec::new());
    let (mut locks, ours) = (LOCKS.lock().unwrap(), Arc::downgrade(scheduler));
    locks.retain(|(owner, _)| owner.strong_count() > 0);
    if let Some((_, lock)) = locks.iter().find(|(owner, _)| owner.ptr_eq(&ours)) {
        return lock.clone();
    }
    let lock = Arc::new(Semaphore::new(1));
    locks.push((ours, lock.clone()));
    lock
}

fn acquire<'a>(semaphore: &'a Semaphore, context: Option<&Context>) -> io::Result<Permit<'a>> {
    let Some(context) = context else { return Ok(semaphore.acquire(WaitReason::BlockingPermit)) };
    safe_point();
    if let Some(permit) = semaphore.try_acquire() {
        return Ok(permit);
    }
    let waker = waker();
    let wake_up = context.try_on_cancel(move || wake(waker))?;
    let permit =
        semaphore.acquire_unless(&|| context.is_cancelled(), None, WaitReason::BlockingPermit);
    wake_up.stop();
    permit.ok_or_else(|| context.check().expect_err("only a cancellation ends the wait"))
}
