//! Building binaries through cargo, so that none is ever stale or missing.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::Program;

/// How to build. Cargo's own settings, such as `CARGO_TARGET_DIR` and `RUSTFLAGS`, still apply.
#[derive(Clone, Debug)]
pub struct Build {
    /// The top folder of the checkout.
    pub root: PathBuf,
    /// Whether to optimise.
    pub release: bool,
    /// The target triple, if it is not the host's.
    pub target: Option<String>,
    /// Whether to select the kqueue back ends over the model, in a target folder of their own.
    pub kqueue_model: bool,
    /// Whether to keep cargo's output back unless the build fails.
    pub quiet: bool,
    /// Whether to share what `cargo test --workspace` has built.
    pub is_for_a_test: bool,
    /// Whether to leave the cores to any other program that wants them.
    pub in_background: bool,
}

impl Build {
    /// A release build for the calling program's target, which shows cargo's progress.
    pub fn release(root: &Path) -> Build {
        Build {
            release: true,
            quiet: false,
            is_for_a_test: false,
            ..Build::like_this_program(root)
        }
    }

    /// A quiet build for the profile and target of the calling program, which is what a test wants.
    pub fn like_this_program(root: &Path) -> Build {
        let target = env!("HARNESS_TARGET");
        Build {
            root: root.to_owned(),
            release: env!("HARNESS_PROFILE") == "release",
            target: (target != env!("HARNESS_HOST")).then(|| target.to_owned()),
            kqueue_model: false,
            quiet: true,
            is_for_a_test: true,
            in_background: false,
        }
    }

    /// Builds the binary that has its package's name.
    pub fn program(&self, package: &str) -> Result<Program> {
        Ok(self.programs(&[package])?.remove(0))
    }

    /// Builds several such binaries in one run of cargo, and returns them in the order asked.
    pub fn programs(&self, packages: &[impl AsRef<str>]) -> Result<Vec<Program>> {
        self.programs_with(packages, &[])
    }

    /// The same, with more flags for cargo.
    pub fn programs_with(
        &self,
        packages: &[impl AsRef<str>],
        flags: &[&str],
    ) -> Result<Vec<Program>> {
        let mut cargo = self.cargo_in_workspace()?;
        cargo.args(flags);
        for package in packages.iter().map(AsRef::as_ref) {
            cargo.args(["--package", package, "--bin", package]);
        }
        let built = self.executables(cargo)?;
        let find = |name: &str| {
            built.get(name).cloned().with_context(|| format!("cargo built no binary called {name}"))
        };
        packages.iter().map(|package| find(package.as_ref())).collect()
    }

    /// `cargo build`, which is still to be told what: `--bin NAME` or `--example NAME`.
    ///
    /// Cargo works out a dependency's features from the packages that are selected, and another set
    /// of features means building nearly everything again. So the selection is always the same.
    pub fn cargo_in_workspace(&self) -> Result<Command> {
        let mut cargo = self.cargo("build")?;
        match self.is_for_a_test {
            // As for `cargo test --workspace`. Naming any example brings in the dev-dependencies.
            true => cargo.args(["--workspace", "--example", "backlog"]),
            false => cargo.args(["--package", "ch[0-9]*"]),
        };
        Ok(cargo)
    }

    /// Runs a command that began as [`cargo`](Self::cargo), and returns each binary, example or
    /// test that it built, by name.
    pub fn executables(&self, mut cargo: Command) -> Result<HashMap<String, Program>> {
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.stderr(if self.quiet { Stdio::piped() } else { Stdio::inherit() });
        let messages = stdout_of(cargo).context("the build failed")?;
        let programs = messages.lines().filter_map(|line| {
            let message: Value = serde_json::from_str(line).ok()?;
            let program = Program::new(message["executable"].as_str()?).through(self.runner());
            Some((message["target"]["name"].as_str()?.to_owned(), program))
        });
        Ok(programs.collect())
    }

    /// `cargo SUBCOMMAND` with this build's profile, target and flags.
    pub fn cargo(&self, subcommand: &str) -> Result<Command> {
        let mut cargo = self.bare_cargo(subcommand);
        cargo.args(self.release.then_some("--release"));
        if let Some(target) = &self.target {
            cargo.args(["--target", target]);
        }
        if self.kqueue_model {
            // A change of flags rebuilds everything, so the two builds must not share a folder.
            let flags = env::var("RUSTFLAGS").unwrap_or_default();
            cargo.env("RUSTFLAGS", format!("{flags} --cfg kqueue_model").trim());
            cargo.env("CARGO_TARGET_DIR", self.target_folder()?.join("kqueue"));
        }
        Ok(cargo)
    }

    /// The workspace's target folder, wherever the user has put it.
    pub fn target_folder(&self) -> Result<PathBuf> {
        let mut cargo = self.bare_cargo("metadata");
        cargo.args(["--no-deps", "--format-version=1"]);
        let metadata: Value = serde_json::from_str(&stdout_of(cargo)?)?;
        Ok(metadata["target_directory"].as_str().context("cargo named no target folder")?.into())
    }

    fn bare_cargo(&self, subcommand: &str) -> Command {
        let program = env::var_os("CARGO").unwrap_or("cargo".into());
        let mut cargo = Command::new(if self.in_background { "nice".as_ref() } else { &*program });
        if self.in_background {
            cargo.args(["-n", "10"]).arg(program);
        }
        cargo.arg(subcommand).current_dir(&self.root).stdin(Stdio::null());
        cargo
    }

    /// What cargo itself would start the target's binaries with, such as qemu.
    pub fn runner(&self) -> Vec<String> {
        let target = self.target.as_deref().unwrap_or(env!("HARNESS_HOST"));
        let name = format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace('-', "_"));
        env::var(name).unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    }
}

fn stdout_of(mut cargo: Command) -> Result<String> {
    let output = cargo.output().context("cannot start cargo")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cargo ended with {}\n{complaint}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
