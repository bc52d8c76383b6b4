//! Asking cargo or git.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The cargo that started the lab, in `folder`.
pub fn cargo(subcommand: &str, folder: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.arg(subcommand).current_dir(folder);
    cargo
}

/// What the tool prints. If it fails, the error has all that it said.
pub fn stdout_of(tool: &mut Command) -> Result<String> {
    let output = tool.output();
    let output =
        output.with_context(|| format!("cannot start {}", tool.get_program().display()))?;
    let stdout = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "{stdout}{}", String::from_utf8_lossy(&output.stderr));
    Ok(stdout)
}
