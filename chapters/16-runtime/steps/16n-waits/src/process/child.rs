//! A child that has been started.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::process::{self, ExitStatus, Output};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::blocking::on_this_thread;
use crate::io::{Pollable, adopt_pipe};
use crate::net::net_fd::NetFd;
use crate::netpoll::poll_desc::Direction;
use crate::platform::descriptor::check_readable;
use crate::platform::process::watch_exit;
use crate::sync::{Context, OnCancel};
use crate::task::status::WaitReason;
use crate::{job, sleep, try_spawn};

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
    context: Option<Context>,
}

/// Once a child is reaped its id may be another's, so reaping and killing share one lock.
#[derive(Clone)]
struct Process(Arc<Mutex<process::Child>>);

struct Reaper {
    process: Process,
    killer: Option<OnCancel>,
}

impl Child {
    pub(super) fn new(mut child: process::Child, context: Option<Context>) -> io::Result<Child> {
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let process = Process(Arc::new(Mutex::new(child)));
        let adopt = |mut reaper: Reaper| {
            let victim = process.clone();
            let kill = move || drop(victim.with(process::Child::kill));
            reaper.killer = context.as_ref().map(|it| it.try_on_cancel(kill)).transpose()?;
            Ok(Child {
                stdin: stdin.map(adopt_pipe).transpose()?,
                stdout: stdout.map(adopt_pipe).transpose()?,
                stderr: stderr.map(adopt_pipe).transpose()?,
                reaper,
                context,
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
        self.reaper.process.with(process::Child::try_wait)
    }

    /// Waits for it to end. Unlike std's, this leaves [`stdin`](Self::stdin) open.
    pub fn wait(&self) -> io::Result<ExitStatus> {
        self.reaper.process.wait()
    }

    /// Closes its input, and collects its output until it ends. If its context is cancelled, that is
    /// the output so far, even if a grandchild still has the pipes.
    pub fn wait_with_output(self) -> io::Result<Output> {
        drop(self.stdin);
        let pipes = Arc::new((self.stdout, self.stderr));
        let (to_read, to_cut) = (pipes.clone(), pipes.clone());
        let cut = move || {
            let _ = to_cut.0.as_ref().map(|pipe| pipe.set_read_deadline(Some(Instant::now())));
            let _ = to_cut.1.as_ref().map(|pipe| pipe.set_read_deadline(Some(Instant::now())));
        };
        let cutter = self.context.map(|context| context.try_on_cancel(cut)).transpose()?;
        // Both at once, since the child may fill either pipe while we wait at the other.
        let errors = try_spawn(move || read_all(&to_read.1))?;
        let stdout = read_all(&pipes.0);
        let stderr = errors.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload));
        cutter.map(OnCancel::stop);
        Ok(Output { status: self.reaper.process.wait()?, stdout: stdout?, stderr: stderr? })
    }
}

fn read_all(pipe: &Option<Pollable<impl AsFd>>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match pipe.as_ref().map(|mut pipe| pipe.read_to_end(&mut bytes)) {
        Some(Err(error)) if error.kind() != ErrorKind::TimedOut => Err(error),
        _ => Ok(bytes),
    }
}

impl Process {
    fn with<T>(&self, call: impl FnOnce(&mut process::Child) -> T) -> T {
        on_this_thread(|| call(&mut self.0.lock().unwrap()))
    }

    fn wait(&self) -> io::Result<ExitStatus> {
        // Under the lock, so that the id is still this child's.
        let watch = |child: &mut process::Child| match child.try_wait() {
            Ok(None) => watch_exit(child.id()).ok(),
            _ => None,
        };
        if let Some(Ok(exit)) = self.with(watch).map(|it| NetFd::watch(it, WaitReason::Process)) {
            exit.retry(Direction::Read, |exit| check_readable(exit))?;
        }
        loop {
            match self.with(process::Child::try_wait)? {
                Some(status) => return Ok(status),
                None => sleep(LOOK_EVERY),
            }
        }
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let (process, killer) = (self.process.clone(), self.killer.take());
        if let Ok(None) = process.with(process::Child::try_wait) {
            let reap = move || (process.wait(), killer.map(OnCancel::stop));
            // SAFETY: nothing is borrowed. We do not use `spawn`, since a destructor must not switch.
            let _ = unsafe { job::start(None, reap, drop) };
        } else {
            killer.map(OnCancel::stop);
        }
    }
}
