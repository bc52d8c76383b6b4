//! `cargo lab book`: builds and checks the book.
//!
//! The work is done by book/builder, a crate outside the workspace that is compiled on demand.

mod commands;

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use self::commands::Known;
use crate::{Lab, output, tool};

#[derive(clap::Args)]
pub struct Args {
    /// Afterwards, serve the book on 127.0.0.1
    #[arg(long)]
    serve: bool,
    /// The port to serve it on
    #[arg(long, default_value_t = 3000, requires = "serve")]
    port: u16,
    /// First record the transcripts again: all, or those whose names start with a NAME
    #[arg(long, num_args = 0.., value_name = "NAME")]
    record: Option<Vec<String>>,
}

/// A line of the book that mentions `cargo`, as the builder reports it.
#[derive(Deserialize)]
struct Mention {
    page: String,
    line: String,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    // The builder explains its own failures.
    if let Some(names) = &args.record
        && !builder(lab).args(["record", "book"]).args(names).status()?.success()
    {
        return Ok(ExitCode::FAILURE);
    }
    let built = builder(lab).args(["build", "book"]).stderr(Stdio::inherit()).output()?;
    if !built.status.success() {
        return Ok(ExitCode::FAILURE);
    }

    let mentions: Vec<Mention> = serde_json::from_slice(&built.stdout)?;
    let known = Known::read(&lab.catalogue)?;
    let mut problems = String::new();
    for Mention { page, line } in &mentions {
        if let Err(error) = known.check(line) {
            let cause = error.to_string();
            problems += &format!("\n  {page}: `{line}`: {}", cause.lines().next().unwrap_or(""));
        }
    }
    ensure!(problems.is_empty(), "the book has commands that would not work:{problems}");

    let index = lab.catalogue.root().join("book/book/index.html");
    writeln!(output::stdout(), "the book is built and checked: open {}", index.display())?;
    if args.serve {
        let error = builder(lab).args(["serve", "book/book", &args.port.to_string()]).exec();
        return Err(error).context("cannot start cargo");
    }
    Ok(ExitCode::SUCCESS)
}

fn builder(lab: &Lab) -> Command {
    let mut builder = tool::cargo("run", lab.catalogue.root());
    builder.args(["--manifest-path", "book/builder/Cargo.toml", "--"]);
    builder
}
