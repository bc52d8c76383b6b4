//! Builds the book from the code, and checks the result. `cargo lab book` is the way to run it.
//!
//! mdBook does the rendering. This crate adds the directives that pull listings, figures,
//! transcripts and exercises into a page, and the checks that mdBook lacks: left to itself, it
//! publishes a broken include or a dead link and exits 0.

mod diff;
mod directives;
mod exercise;
mod figure;
mod go;
mod listing;
mod map;
mod offer;
mod player;
mod prose;
mod record;
mod serve;
mod site;
#[cfg(test)]
mod tests;
mod text;
mod transcript;

use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

use anyhow::{Result, bail};
use mdbook_driver::MDBook;
use mdbook_preprocessor::Preprocessor;

use crate::directives::Directives;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    match *arguments {
        // The lab knows its own commands best, so it is handed the book's to check.
        ["build", book] => serde_json::to_writer(io::stdout(), &build(Path::new(book))?)?,
        ["record", book, ref prefixes @ ..] => record::record(Path::new(book), prefixes)?,
        ["cited", book, goroot] => go::check(Path::new(book), Path::new(goroot))?,
        ["serve", site, port] => serve::serve(Path::new(site), port.parse()?)?,
        // The `mdbook` program makes these two calls, as book.toml tells it to.
        ["preprocess", "supports", _renderer] => {}
        ["preprocess"] => {
            let (context, book) = mdbook_preprocessor::parse_input(io::stdin())?;
            serde_json::to_writer(io::stdout(), &Directives.run(&context, book)?)?;
        }
        _ => bail!(
            "usage: build BOOK | record BOOK [NAME…] | cited BOOK GOROOT | serve SITE PORT | preprocess"
        ),
    }
    Ok(())
}

/// Renders and checks the book in `folder`. Returns the `cargo` commands that its text names.
fn build(folder: &Path) -> Result<Vec<site::Command>> {
    let mut book = MDBook::load(folder)?;
    // This takes the place of the external command of the same name in book.toml.
    book.with_preprocessor(Directives);
    book.build()?;
    site::check(&book.build_dir_for("html"))
}
