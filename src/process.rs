//! Child processes, with the names of [`std::process`]. Waiting for one, or for its pipes, parks.

mod child;
mod orphans;
mod output;
mod start;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
#[doc(no_inline)]
pub use std::process::{ExitStatus, Output, Stdio};

pub use self::child::{Child, ChildStderr, ChildStdin, ChildStdout};
use crate::sync::Context;

/// As [`std::process::Command`].
#[derive(Debug)]
pub struct Command {
    inner: std::process::Command,
    /// Which of the three standard streams `output` has had to set, and has put back to `inherit`.
    was_put_back: [bool; 3],
    context: Option<Context>,
}

macro_rules! settings {
    ($($name:ident($($argument:ident: $type:ty),*) $(chooses $stream:literal)?;)*) => {$(
        #[doc = concat!("As [`std::process::Command::", stringify!($name), "`].")]
        pub fn $name(&mut self, $($argument: $type),*) -> &mut Command {
            $(self.was_put_back[$stream] = false;)?
            self.inner.$name($($argument),*);
            self
        }
    )*};
}

impl Command {
    /// Describes a child. Nothing is started yet.
    pub fn new(program: impl AsRef<OsStr>) -> Command {
        let inner = std::process::Command::new(program);
        Command { inner, was_put_back: [false; 3], context: None }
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
        let child = start::start(&mut self.inner, self.context.as_ref())?;
        Child::new(child, self.context.clone())
    }

    /// Starts the child, and waits for it.
    pub fn status(&mut self) -> io::Result<ExitStatus> {
        let mut child = self.spawn()?;
        child.stdin = None;
        child.wait()
    }

    /// Starts the child, and collects what it prints.
    pub fn output(&mut self) -> io::Result<Output> {
        let unchosen = self.unchosen_streams();
        self.set_streams(unchosen, [Stdio::null(), Stdio::piped(), Stdio::piped()]);
        let child = self.spawn();
        self.set_streams(unchosen, [Stdio::inherit(), Stdio::inherit(), Stdio::inherit()]);
        self.was_put_back = unchosen;
        child?.wait_with_output()
    }

    /// The caller may have chosen one through `as_std_mut`, and only std's `Debug` tells of that.
    fn unchosen_streams(&self) -> [bool; 3] {
        let fields = format!("{:#?}", self.inner);
        std::array::from_fn(|index| {
            let name = ["stdin", "stdout", "stderr"][index];
            match fields.split_once(&format!("\n    {name}: Some(")) {
                None => true,
                Some((_, rest)) => {
                    self.was_put_back[index] && rest.trim_start().starts_with("Inherit")
                }
            }
        })
    }

    fn set_streams(&mut self, which: [bool; 3], [input, output, errors]: [Stdio; 3]) {
        if which[0] {
            self.inner.stdin(input);
        }
        if which[1] {
            self.inner.stdout(output);
        }
        if which[2] {
            self.inner.stderr(errors);
        }
    }
}
