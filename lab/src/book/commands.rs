//! Checks that a `cargo` command printed in the book names only things that exist.

use anyhow::{Context, Result, bail, ensure};
use clap::CommandFactory;
use clap::error::ErrorKind;
use harness::Catalogue;
use serde::Deserialize;

use crate::experiment::Experiment;
use crate::{Cli, tool};

pub struct Known<'a> {
    catalogue: &'a Catalogue,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Known<'_> {
    pub fn read(catalogue: &Catalogue) -> Result<Known<'_>> {
        let mut cargo = tool::cargo("metadata", catalogue.root());
        let metadata = tool::stdout_of(cargo.args(["--no-deps", "--format-version=1"]))?;
        let Metadata { packages } = serde_json::from_str(&metadata)?;
        Ok(Known { catalogue, packages })
    }

    /// Checks every `cargo` command in one line of shell.
    pub fn check(&self, line: &str) -> Result<()> {
        let words = shlex::split(&line.replace(';', " ; ")).context("a quote is not closed")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        for command in words.split(|word| word.contains(['|', '&', ';', '<', '>'])) {
            let Some(start) = command.iter().position(|&word| word == "cargo") else { continue };
            match &command[start + 1..] {
                lab @ ["lab", ..] => self.check_lab(lab)?,
                other => self.check_cargo(other)?,
            }
        }
        Ok(())
    }

    fn check_lab(&self, words: &[&str]) -> Result<()> {
        if let ["lab", "exercise", rest @ ..] = words {
            let mut ids = rest.iter().filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
            ids.try_for_each(|id| self.check_exercise(id))?;
        }
        let matches = match Cli::command().try_get_matches_from(words) {
            Ok(matches) => matches,
            Err(error) => match error.kind() {
                // Prose may name a subcommand without running it.
                ErrorKind::MissingRequiredArgument
                | ErrorKind::MissingSubcommand
                | ErrorKind::DisplayHelp
                | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => return Ok(()),
                _ => bail!("{}", error.to_string().trim_start_matches("error: ")),
            },
        };
        let Some((_, matches)) = matches.subcommand() else { return Ok(()) };
        let values = |argument| {
            let given = matches.try_get_raw(argument).ok().flatten().into_iter().flatten();
            given.filter_map(|value| value.to_str()).filter(|value| !is_placeholder(value))
        };
        for chapter in ["chapter", "chapters", "other"].into_iter().flat_map(values) {
            self.catalogue.lookup(chapter)?;
        }
        values("experiment").try_for_each(|name| Experiment::lookup(self.catalogue, name).map(drop))
    }

    /// `6.2` is an exercise, and `6` is a chapter.
    fn check_exercise(&self, id: &str) -> Result<()> {
        let Some((chapter, _)) = id.split_once('.') else {
            return self.catalogue.lookup(id).map(drop);
        };
        let exercises = self.catalogue.lookup(chapter)?.exercises()?;
        let exists = exercises.iter().any(|exercise| exercise.id.to_string() == id);
        ensure!(exists, "there is no exercise {id}");
        Ok(())
    }

    fn check_cargo(&self, words: &[&str]) -> Result<()> {
        let own = words.iter().take_while(|&&word| word != "--");
        let words: Vec<&str> = own.flat_map(|word| word.splitn(2, '=')).collect();
        let value = |flag: &str| {
            let pair = words.windows(2).find(|pair| pair[0] == flag);
            pair.map(|pair| pair[1]).filter(|value| !is_placeholder(value))
        };
        if let Some(manifest) = value("--manifest-path") {
            ensure!(self.catalogue.root().join(manifest).is_file(), "there is no {manifest}");
            return Ok(());
        }

        // Without `-p`, cargo looks only in the workspace's root package.
        let name = value("-p").or(value("--package")).unwrap_or("netpoller");
        let package = self.packages.iter().find(|package| package.name == name);
        let package = package.with_context(|| format!("there is no package {name}"))?;
        for kind in ["example", "bin", "test", "bench"] {
            let Some(wanted) = value(&format!("--{kind}")) else { continue };
            let is_it = |target: &Target| target.name == wanted && target.kind == [kind];
            ensure!(package.targets.iter().any(is_it), "{name} has no {kind} called {wanted}");
        }
        Ok(())
    }
}

/// A word in capitals, such as `N`, stands for whatever the reader chooses.
fn is_placeholder(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_may_name_only_what_exists() {
        let catalogue = Catalogue::find().unwrap();
        let known = Known::read(&catalogue).unwrap();
        for line in [
            "cargo lab try",
            "cargo lab try N EXPERIMENT",
            "A=1 cargo lab run 5 -- --addr 127.0.0.1:0 2>&1 | head; cargo lab diff 1 9 # why",
            "cargo run --release -p ch01-blocking --example backlog",
        ] {
            known.check(line).unwrap();
        }
        for (line, complaint) in [
            ("cargo lab try 99 second", "no chapter \"99\""),
            ("cargo lab tour 1 99", "no chapter \"99\""),
            ("true && cargo lab diff 1 99", "no chapter \"99\""),
            ("cargo lab try 1 third", "no experiment \"third\""),
            ("cargo lab exercise start 1.99", "no exercise 1.99"),
            ("cargo lab dif 1", "'dif'"),
            ("cargo lab diff 1 --stats", "'--stats'"),
            ("cargo run --package=ch01-block", "no package ch01-block"),
            ("cargo run -p ch02-threads --example backlog", "no example called backlog"),
            ("cargo run --example backlog", "netpoller has no example"),
            ("cargo test --manifest-path gone/Cargo.toml", "no gone/Cargo.toml"),
        ] {
            let error = known.check(line).unwrap_err().to_string();
            assert!(error.contains(complaint), "{line} drew: {error}");
        }
    }
}
