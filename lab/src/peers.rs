//! Building the programs in lab/peers, which `bench` and `tour --others` measure.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use harness::{Build, Program};

use crate::Lab;

/// A program that we cannot bring along.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub command: &'static str,
    version_flag: &'static str,
    advice: &'static str,
}

pub const GO: Tool = Tool {
    command: "go",
    version_flag: "version",
    advice: "get Go 1.23 or later from https://go.dev/dl/",
};
pub const NODE: Tool =
    Tool { command: "node", version_flag: "--version", advice: "get Node.js 20 or later" };
pub const PYTHON: Tool =
    Tool { command: "python3", version_flag: "--version", advice: "get Python 3.10 or later" };
pub const JAVA: Tool =
    Tool { command: "java", version_flag: "--version", advice: "get a JDK, version 17 or later" };
pub const JAVAC: Tool = Tool { command: "javac", ..JAVA };
pub const WRK: Tool = Tool {
    command: "wrk",
    version_flag: "--version",
    advice: "get it with `apt install wrk`, `brew install wrk` or `pkg install wrk`",
};
pub const REDIS: Tool = Tool {
    command: "redis-server",
    version_flag: "--version",
    advice: "get it with `apt install redis-server`, `brew install redis` or `pkg install redis`",
};
pub const REDIS_BENCHMARK: Tool = Tool { command: "redis-benchmark", ..REDIS };

/// The error for a [`Tool`] that is not installed, which is a reason to skip and not to fail.
#[derive(Debug, thiserror::Error)]
#[error("`{}` is not installed; {}", .0.command, .0.advice)]
pub struct Missing(Tool);

impl Tool {
    /// The first line that it prints about itself.
    pub fn version(self) -> Result<String> {
        let output = match Command::new(self.command).arg(self.version_flag).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Missing(self))?,
            output => output.with_context(|| format!("cannot start {}", self.command))?,
        };
        // The status is no guide, since wrk's is always 1. A stub such as macOS's `javac` complains
        // on stderr alone.
        let text = String::from_utf8_lossy(&output.stdout);
        Ok(text.lines().next().ok_or(Missing(self))?.to_owned())
    }

    /// Runs it in `folder` of lab/peers, to build something.
    pub fn run(self, lab: &Lab, folder: &str, args: &[&str]) -> Result<()> {
        self.version()?;
        let mut command = Command::new(self.command);
        command.args(args).current_dir(source(lab, folder)).stdout(Stdio::null());
        let status = command.status()?;
        ensure!(status.success(), "{} ended with {status}; {}", self.command, self.advice);
        Ok(())
    }
}

pub fn source(lab: &Lab, path: &str) -> PathBuf {
    lab.catalogue.root().join("lab/peers").join(path)
}

/// Where a program that cargo does not build goes.
pub fn output(lab: &Lab, name: &str) -> Result<String> {
    let path = cargo(lab).target_folder()?.join(name);
    Ok(path.to_str().context("the target folder's name is not UTF-8")?.to_owned())
}

/// Builds one package's binaries. Alone, so that no peer turns on features in another's crates.
pub fn rust(lab: &Lab, package: &str) -> Result<HashMap<String, Program>> {
    let build = cargo(lab);
    let mut command = build.cargo("build")?;
    command.args(["--package", package]);
    build.executables(command).with_context(|| format!("cannot build {package}"))
}

pub fn go(lab: &Lab, package: &str) -> Result<Program> {
    let binary = output(lab, &format!("go/{package}"))?;
    GO.run(lab, "go", &["build", "-buildvcs=false", "-o", &binary, &format!("./{package}")])?;
    Ok(Program::new(binary))
}

fn cargo(lab: &Lab) -> Build {
    Build::release(&source(lab, ""))
}
