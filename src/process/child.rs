//! A child that has been started.

use std::io;
use std::process::{self, ExitStatus, Output};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::orphans::{self, Orphan};
use super::output;
use crate::blocking::on_this_thread;
use crate::io::Pollable;
use crate::net_fd::NetFd;
use crate::netpoll::poll_desc::Direction;
use crate::platform::descriptor::check_readable;
use crate::platform::process::watch_exit;
use crate::scheduler::preempt::safe_point_holding;
use crate::sleep;
use crate::sync::{Context, OnCancel};
use crate::task::status::WaitReason;

/// Our end of a child's standard input.
pub type ChildStdin = Pollable<process::ChildStdin>;
/// Our end of a child's standard output.
pub type ChildStdout = Pollable<process::ChildStdout>;
/// Our end of a child's standard error.
pub type ChildStderr = Pollable<process::ChildStderr>;

/// How often we look at a child when there is no descriptor to be had for it.
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// As [`std::process::Child`], but one task may kill it while another waits. If it is dropped, the
/// process runs on, and is reaped when it ends.
pub struct Child {
    /// Set if that stream is piped. Drop it to give the child the end of its input.
    pub stdin: Option<ChildStdin>,
    /// Set if that stream is piped.
    pub stdout: Option<ChildStdout>,
    /// Set if that stream is piped.
    pub stderr: Option<ChildStderr>,
    reaper: Reaper,
}

#[derive(Clone)]
pub(super) struct Process {
    /// Once a child is reaped its id may be another's, so reaping and killing share one lock.
    child: Arc<Mutex<process::Child>>,
    context: Option<Context>,
}

struct Reaper {
    process: Process,
    killer: Option<OnCancel>,
}

impl Child {
    pub(super) fn new(mut child: process::Child, context: Option<Context>) -> io::Result<Child> {
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let process = Process { child: Arc::new(Mutex::new(child)), context };
        let adopt = |mut reaper: Reaper| {
            if let Some(context) = &process.context {
                // If the runtime ends first, dropping this leaves the job to the orphans' thread.
                let victim = Reaper { process: process.clone(), killer: None };
                let kill = move || victim.kill_and_reap();
                reaper.killer = Some(context.try_on_cancel(kill)?);
            }
            Ok(Child {
                stdin: stdin.map(Pollable::new).transpose()?,
                stdout: stdout.map(Pollable::new).transpose()?,
                stderr: stderr.map(Pollable::new).transpose()?,
                reaper,
            })
        };
        // A caller that gets an error has no way to stop the child.
        adopt(Reaper { process: process.clone(), killer: None })
            .inspect_err(|_| drop(process.with(process::Child::kill)))
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.reaper.process.with(|child| child.id())
    }

    /// Sends `SIGKILL`, unless it has been reaped.
    pub fn kill(&self) -> io::Result<()> {
        self.reaper.process.with(process::Child::kill)
    }

    /// How it ended, if it has.
    pub fn try_wait(&self) -> io::Result<Option<ExitStatus>> {
        self.reaper.process.try_wait()
    }

    /// Waits for it to end. Unlike std's, this leaves [`stdin`](Self::stdin) open.
    pub fn wait(&self) -> io::Result<ExitStatus> {
        self.reaper.process.wait()
    }

    /// Closes its input, and collects its output until it ends.
    ///
    /// If its context is cancelled, this does not wait for a grandchild that still has the pipes. A
    /// child that was killed then gives the output so far, and one that had exited gives an error.
    pub fn wait_with_output(self) -> io::Result<Output> {
        drop(self.stdin);
        let process = &self.reaper.process;
        output::collect((self.stdout, self.stderr), process.context.as_ref(), || process.wait())
    }
}

impl Process {
    fn with<T>(&self, call: impl FnOnce(&mut process::Child) -> T) -> T {
        on_this_thread(|| call(&mut self.child.lock().unwrap()))
    }

    pub fn is_cancelled(&self) -> bool {
        self.context.as_ref().is_some_and(Context::is_cancelled)
    }

    /// If not, it has now been reaped.
    pub fn is_running(&self) -> bool {
        matches!(self.try_wait(), Ok(None))
    }

    /// This heeds the context too, since the task that waits to do so ends with its runtime.
    fn try_wait(&self) -> io::Result<Option<ExitStatus>> {
        if self.is_cancelled() {
            let _ = self.with(process::Child::kill);
        }
        self.with(process::Child::try_wait)
    }

    fn wait(&self) -> io::Result<ExitStatus> {
        // Under the lock, so that the id is still this child's.
        let watch = |child: &mut process::Child| match child.try_wait() {
            Ok(None) => watch_exit(child.id()).ok(),
            _ => None,
        };
        if let Some(descriptor) = self.with(watch)
            && let Ok(exit) = NetFd::watch(descriptor, WaitReason::Process)
        {
            exit.retry(Direction::Read, |exit| check_readable(exit))?;
        }
        loop {
            match self.try_wait()? {
                // It may have been killed only because shutdown cancelled its context.
                Some(status) => return Ok(safe_point_holding(status)),
                None => sleep(LOOK_EVERY),
            }
        }
    }
}

impl Reaper {
    /// It dies in a moment, which is not worth a descriptor.
    fn kill_and_reap(self) {
        while self.process.with(process::Child::kill).is_ok() && self.process.is_running() {
            sleep(LOOK_EVERY);
        }
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let mut orphan = Orphan { process: self.process.clone(), killer: self.killer.take() };
        if !orphan.try_to_reap() {
            on_this_thread(|| orphans::adopt(orphan));
        }
    }
}
