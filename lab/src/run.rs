//! `cargo lab run`: starts one chapter's server.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::Lab;

#[derive(clap::Args)]
pub struct Args {
    /// The chapter, by number or name
    chapter: String,
    /// Flags for the server, such as `--addr 127.0.0.1:0` or `--procs 2`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<OsString>,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let chapter = lab.catalogue.lookup(&args.chapter)?;
    let server = lab.build.program(&chapter.package)?.with_args(args.flags);
    // The server replaces this process, so signals and the exit status are its own.
    let error = server.command().exec();
    Err(error).with_context(|| format!("cannot start {}", server.path().display()))
}
