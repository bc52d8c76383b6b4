//! Child processes, with the names of [`std::process`]. Waiting for one, or for its pipes, parks.

mod child;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
#[doc(no_inline)]
pub use std::process::{ExitStatus, Output, Stdio};

pub use self::child::{Child, ChildStderr, ChildStdin, ChildStdout};
use crate::sync::Context;
use crate::task::status::WaitReason;
use crate::{blocking, scheduler};

/// As [`std::process::Command`].
#[derive(Debug)]
pub struct Command {
    inner: std::process::Command,
    /// Which of the three standard streams the caller has chosen.
    is_chosen: [bool; 3],
    context: Option<Context>,
}

macro_rules! settings {
    ($($name:ident($($argument:ident: $type:ty),*) $(chooses $stream:literal)?;)*) => {$(
        #[doc = concat!("As [`std::process::Command::", stringify!($name), "`].")]
        pub fn $name(&mut self, $($argument: $type),*) -> &mut Command {
            $(self.is_chosen[$stream] = true;)?
            self.inner.$name($($argument),*);
            self
        }
    )*};
}

impl Command {
    /// Describes a child. Nothing is started yet.
    pub fn new(program: impl AsRef<OsStr>) -> Command {
        let inner = std::process::Command::new(program);
        Command { inner, is_chosen: [false; 3], context: None }
    }

    settings! {
        arg(argument: impl AsRef<OsStr>);
        args(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>);
        env(name: impl AsRef<OsStr>, value: impl AsRef<OsStr>);
        envs(pairs: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>);
        env_remove(name: impl AsRef<OsStr>);
        env_clear();
        current_dir(folder: impl AsRef<Path>);
        stdin(stream: impl Into<Stdio>) chooses 0;
        stdout(stream: impl Into<Stdio>) chooses 1;
        stderr(stream: impl Into<Stdio>) chooses 2;
    }

    /// Has the child killed when `context` is cancelled: Go's `CommandContext`.
    pub fn context(&mut self, context: &Context) -> &mut Command {
        self.context = Some(context.clone());
        self
    }

    /// For the settings of [`CommandExt`](std::os::unix::process::CommandExt).
    pub fn as_std_mut(&mut self) -> &mut std::process::Command {
        &mut self.inner
    }

    /// Starts the child, with our own standard streams unless others were chosen.
    pub fn spawn(&mut self) -> io::Result<Child> {
        self.start([Stdio::inherit(), Stdio::inherit(), Stdio::inherit()])
    }

    /// Starts the child, and waits for it.
    pub fn status(&mut self) -> io::Result<ExitStatus> {
        let mut child = self.spawn()?;
        child.stdin = None;
        child.wait()
    }

    /// Starts the child, and collects what it prints.
    pub fn output(&mut self) -> io::Result<Output> {
        self.start([Stdio::null(), Stdio::piped(), Stdio::piped()])?.wait_with_output()
    }

    fn start(&mut self, [input, output, errors]: [Stdio; 3]) -> io::Result<Child> {
        let scheduler = scheduler::current("starting a child process")?;
        let command = &mut self.inner;
        (!self.is_chosen[0]).then(|| command.stdin(input));
        (!self.is_chosen[1]).then(|| command.stdout(output));
        (!self.is_chosen[2]).then(|| command.stderr(errors));
        // One at a time, or a crowd of these slow calls would each be given a thread.
        let permit = scheduler.threads.fork_lock.acquire(WaitReason::BlockingPermit);
        self.context.as_ref().map_or(Ok(()), Context::check)?;
        let child = blocking(|| command.spawn())?;
        drop(permit);
        Child::new(child, self.context.clone())
    }
}
