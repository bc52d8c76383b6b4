//! Child processes, with the names of [`std::process`]. Waiting for one, or for its pipes, parks.

mod child;
pub(crate) mod orphans;
mod output;
mod start;

use std::ffi::OsStr;
use std::os::fd::AsFd;
use std::path::Path;
#[doc(no_inline)]
pub use std::process::{ExitStatus, Output, Stdio};
use std::{array, fmt, io};

pub use self::child::{Child, ChildStderr, ChildStdin, ChildStdout};
use crate::blocking::on_this_thread;
use crate::sync::Context;

/// As [`std::process::Command`].
pub struct Command {
    inner: std::process::Command,
    /// `output` has to set the streams that the caller has not, and std cannot unset one. This
    /// describes what we have left in the place of each.
    stand_ins: [Option<String>; 3],
    context: Option<Context>,
}

macro_rules! settings {
    ($($name:ident($($argument:ident: $type:ty),*) $(chooses $stream:literal)?;)*) => {$(
        #[doc = concat!("As [`std::process::Command::", stringify!($name), "`].")]
        pub fn $name(&mut self, $($argument: $type),*) -> &mut Command {
            $(self.stand_ins[$stream] = None;)?
            self.inner.$name($($argument),*);
            self
        }
    )*};
}

impl Command {
    /// Describes a child. Nothing is started yet.
    pub fn new(program: impl AsRef<OsStr>) -> Command {
        let inner = std::process::Command::new(program);
        Command { inner, stand_ins: Default::default(), context: None }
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
        if self.stand_ins.iter().any(Option::is_some) {
            // The caller may choose `inherit` too. A copy of our own stream does the same for the
            // child, and can be told from that.
            let copies = on_this_thread(|| {
                [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()]
                    .map(|ours| ours.try_clone_to_owned().map_or(Stdio::inherit(), Stdio::from))
            });
            self.set_stand_ins(self.unchosen_streams(), copies);
        }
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
        self.set_stand_ins(unchosen, [Stdio::inherit(), Stdio::inherit(), Stdio::inherit()]);
        child?.wait_with_output()
    }

    /// The caller may have chosen one through `as_std_mut`, and only std's `Debug` tells of that.
    fn describe_streams(&self) -> [Option<String>; 3] {
        let fields = format!("{:#?}", self.inner);
        ["stdin", "stdout", "stderr"].map(|name| {
            let (_, rest) = fields.split_once(&format!("\n    {name}: Some("))?;
            Some(rest.split_once("\n    )")?.0.to_owned())
        })
    }

    fn unchosen_streams(&self) -> [bool; 3] {
        let streams = self.describe_streams();
        array::from_fn(|index| streams[index].is_none() || streams[index] == self.stand_ins[index])
    }

    fn set_stand_ins(&mut self, which: [bool; 3], streams: [Stdio; 3]) {
        self.set_streams(which, streams);
        let mut streams = self.describe_streams();
        self.stand_ins = array::from_fn(|index| streams[index].take_if(|_| which[index]));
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

impl fmt::Debug for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.inner.fmt(formatter)
    }
}
