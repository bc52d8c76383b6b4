//! `cargo lab trace`: records one of the scenarios that the book's player replays.

mod view;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use harness::{PATIENCE, Program};

use crate::{Lab, names, output};

#[derive(clap::Args)]
pub struct Args {
    /// read, deadline, steal, ping-pong, blocking or hog, to record it; or `view`
    #[arg(required_unless_present = "book")]
    scenario: Option<String>,
    /// The trace to view
    file: Option<PathBuf>,
    /// Where to write the trace, or the page that shows it [default: in the target folder]
    #[arg(long, value_name = "FILE", conflicts_with = "book")]
    out: Option<PathBuf>,
    /// For maintainers: replace the book's recording of it, or of every scenario
    #[arg(long)]
    book: bool,
}

pub fn main(lab: &Lab, args: Args) -> Result<ExitCode> {
    let is_view = args.scenario.as_ref().is_some_and(|it| it.trim().eq_ignore_ascii_case("view"));
    ensure!(is_view == args.file.is_some(), "to open a trace, say `cargo lab trace view FILE`");
    if let Some(file) = &args.file {
        return view::main(lab, file, args.out);
    }
    let program = lab.build.program("scenarios")?;
    let known = String::from_utf8(program.command().output()?.stdout)?;
    let known: Vec<&str> = known.lines().collect();
    let chosen = match &args.scenario {
        Some(typed) => vec![names::lookup("scenario", typed, &known, |name| (name, ""))?],
        None => known,
    };
    let folder = match args.book {
        true => lab.catalogue.root().join("book/traces"),
        false => lab.build.target_folder()?,
    };
    for name in chosen {
        let file = args.out.clone().unwrap_or_else(|| folder.join(format!("{name}.json")));
        record(&program, name, &file)?;
        let here = std::env::current_dir()?;
        let shown = file.strip_prefix(here).unwrap_or(&file).display();
        writeln!(output::stdout(), "wrote {shown}; open it with `cargo lab trace view`")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn record(program: &Program, name: &str, file: &Path) -> Result<()> {
    let mut process = program.with_args([name.as_ref(), file]).spawn()?;
    let status = process.wait(PATIENCE)?;
    ensure!(status.success(), "{}", process.stderr().trim_start_matches("error: "));
    Ok(())
}
