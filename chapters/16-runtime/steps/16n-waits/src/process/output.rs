//! Collecting what a child prints. A pipe is a case for `select`, so one task can wait for both
//! pipes and for a cancellation.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::mem;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Output};
use std::time::{Duration, Instant};

use super::{ChildStderr, ChildStdout};
use crate::clock::has_passed;
use crate::io::{Pollable, as_file};
use crate::netpoll::poll_desc::Direction;
use crate::scheduler::park::waker;
use crate::sync::select::{Case, Receiving, select_as};
use crate::sync::{Claim, Context};
use crate::task::status::WaitReason;

/// The most that a pipe holds, unless its owner has special rights.
const PIPEFUL: u64 = 1 << 20;

/// How long a child's pipes may stay open after it has ended, once its context is cancelled. Some
/// other child, which is just being started, may have copies of them for a moment.
const LINGER: Duration = Duration::from_millis(100);

/// Reads both pipes to their ends, and calls `wait` for the status.
pub fn collect(
    (stdout, stderr): (Option<ChildStdout>, Option<ChildStderr>),
    context: Option<&Context>,
    wait: impl FnOnce() -> io::Result<ExitStatus>,
) -> io::Result<Output> {
    let (mut stdout, mut stderr) = (Drain::new(stdout), Drain::new(stderr));
    let done = context.map(Context::done);
    let is_cancelled = || context.is_some_and(Context::is_cancelled);
    // Both at once, since the child may fill either pipe while we wait at the other.
    while is_any_open(&mut stdout, &mut stderr)? && !is_cancelled() {
        let mut cancelled = done.as_ref().map(Receiving::new);
        wait_for_any(&mut [&mut stdout, &mut stderr, &mut cancelled], Duration::MAX);
    }
    let status = wait()?;

    // All that the child wrote is now in the pipes. A grandchild may keep them open for ever.
    let was_killed = status.signal() == Some(libc::SIGKILL);
    let deadline = Instant::now() + if was_killed { Duration::ZERO } else { LINGER };
    let is_whole = loop {
        stdout.attempt();
        stderr.attempt();
        let is_whole = !is_any_open(&mut stdout, &mut stderr)?;
        if is_whole || has_passed(Some(deadline)) {
            break is_whole;
        }
        wait_for_any(&mut [&mut stdout, &mut stderr], deadline - Instant::now());
    };
    if !is_whole && !was_killed {
        // Nothing in the status would tell the caller that there was more.
        context.map_or(Ok(()), Context::check)?;
    }
    Ok(Output { status, stdout: stdout.bytes, stderr: stderr.bytes })
}

fn wait_for_any(cases: &mut [&mut dyn Case], timeout: Duration) {
    select_as(cases, timeout, WaitReason::Process);
}

/// Fails if either has.
fn is_any_open(one: &mut Drain<impl AsFd>, other: &mut Drain<impl AsFd>) -> io::Result<bool> {
    match one.error.take().or(other.error.take()) {
        Some(error) => Err(error),
        None => Ok(one.pipe.is_some() || other.pipe.is_some()),
    }
}

/// A pipe, and what has come out of it.
struct Drain<T: AsFd> {
    /// `None` once it has ended.
    pipe: Option<Pollable<T>>,
    bytes: Vec<u8>,
    error: Option<io::Error>,
    is_waiting: bool,
}

impl<T: AsFd> Drain<T> {
    fn new(pipe: Option<Pollable<T>>) -> Drain<T> {
        Drain { pipe, bytes: Vec::new(), error: None, is_waiting: false }
    }
}

impl<T: AsFd> Case for Drain<T> {
    /// Takes all that has arrived.
    fn attempt(&mut self) -> bool {
        if has_passed(self.due()) {
            self.error = Some(ErrorKind::TimedOut.into());
            return true;
        }
        let Some(pipe) = &self.pipe else { return false };
        let length = self.bytes.len();
        let read_all = |file: &File| file.take(PIPEFUL).read_to_end(&mut self.bytes);
        match pipe.fd.call(|end| as_file(end, read_all)) {
            Ok(count) if (count as u64) < PIPEFUL => self.pipe = None,
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                return self.bytes.len() > length;
            }
            Err(error) => self.error = Some(error),
        }
        true
    }

    fn enqueue(&mut self, _: &Claim) -> bool {
        let Some(Pollable { fd }) = &self.pipe else { return true };
        fd.scheduler.netpoll.add_waiter();
        self.is_waiting = true;
        fd.desc.slot(Direction::Read).commit(waker()).is_none()
    }

    /// An event is only a reason for another attempt.
    fn withdraw(&mut self) -> bool {
        if let Some(Pollable { fd }) = &self.pipe
            && mem::take(&mut self.is_waiting)
        {
            fd.desc.slot(Direction::Read).clear();
            fd.scheduler.netpoll.remove_waiter();
        }
        false
    }

    /// The deadline that the caller has set on the pipe.
    fn due(&mut self) -> Option<Instant> {
        self.pipe.as_ref()?.fd.desc.limits(Direction::Read).deadline
    }
}
