//! Today's workloads, built on a runtime that is not today's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use harness::Build;

use super::contender::{Contender, Entrant};
use crate::{Lab, peers, sources};

const PACKAGE: &str = "bench-netpoller";

/// The runtime and its examples as they were at `commit`.
pub fn at_commit(lab: &Lab, commit: &str) -> Result<Entrant> {
    let git = || {
        let mut git = Command::new("git");
        git.current_dir(lab.catalogue.root());
        git
    };
    let name = format!("{}^{{commit}}", commit.trim());
    let found = git().args(["rev-parse", "--verify", "--end-of-options", &name]).output();
    let found = found.context("--against needs git")?;
    ensure!(found.status.success(), "git knows no commit called {commit:?}; see `git log`");
    let hash = String::from_utf8(found.stdout)?.trim().to_owned();

    // Cargo goes by the times of files, so two commits must not share a folder.
    let copy = PathBuf::from(peers::output(lab, &format!("against/{hash}"))?);
    fs::create_dir_all(&copy)?;
    let mut archive = git().args(["archive", &hash]).stdout(Stdio::piped()).spawn()?;
    let files = archive.stdout.take().expect("it is piped");
    let unpacked = Command::new("tar").args(["-xf", "-"]).current_dir(&copy).stdin(files).status();
    ensure!(archive.wait()?.success() && unpacked?.success(), "cannot unpack {commit}");
    copy_folder(lab, "lab/peers", &copy)?;
    build(lab, &copy).with_context(|| format!("today's workloads do not build on {commit}"))
}

/// The runtime with one edit to the file `src/FILE`.
pub fn edited(lab: &Lab, file: &str, edit: impl Fn(&str) -> Result<String>) -> Result<Entrant> {
    let copy = PathBuf::from(peers::output(lab, "gains")?);
    // All that cargo needs to read the manifests, and no examples, which would only take time.
    for folder in ["src", "chapters", "lab", "tests"] {
        copy_folder(lab, folder, &copy)?;
    }
    fs::copy(lab.catalogue.root().join("Cargo.toml"), copy.join("Cargo.toml"))?;
    let file = copy.join("src").join(file);
    fs::write(&file, edit(&sources::read(&file)?)?)?;
    build(lab, &copy)
}

fn copy_folder(lab: &Lab, folder: &str, copy: &Path) -> Result<()> {
    let (from, to) = (lab.catalogue.root().join(folder), copy.join(folder));
    let _ = fs::remove_dir_all(&to);
    for file in sources::list(&from)? {
        let target = to.join(&file);
        fs::create_dir_all(target.parent().expect("a file is in a folder"))?;
        fs::write(target, fs::read(from.join(file))?)?;
    }
    Ok(())
}

fn build(lab: &Lab, copy: &Path) -> Result<Entrant> {
    let build = Build { quiet: true, ..Build::release(&copy.join("lab/peers")) };
    let mut cargo = build.cargo("build")?;
    cargo.env("CARGO_TARGET_DIR", peers::output(lab, "baseline")?);
    cargo.args(["--package", PACKAGE, "--bin", PACKAGE]);
    for example in ["http", "kv"] {
        if copy.join("examples").join(example).exists() {
            cargo.args(["--bin", example]);
        }
    }
    let built = build.executables(cargo)?;
    Ok(Entrant { contender: Contender::Baseline, program: built[PACKAGE].clone(), built })
}
