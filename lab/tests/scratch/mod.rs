//! A small checkout in a temporary folder, with a space in its path.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

pub struct Checkout(TempDir);

/// What a run of the lab printed, stdout first, and whether it succeeded.
pub struct Run {
    pub text: String,
    pub succeeded: bool,
}

impl Checkout {
    /// Commits `files`, with a manifest for each chapter that they mention.
    pub fn with(files: &[(&str, &str)]) -> Checkout {
        let checkout = Checkout(TempDir::with_prefix("a checkout ").unwrap());
        checkout.write("chapters/support/src/lib.rs", "");
        for (path, text) in files {
            checkout.write(path, text);
            if let ["chapters", chapter, ..] = path.split('/').collect::<Vec<_>>()[..] {
                let manifest = format!("[package]\nname = \"ch{chapter}\"\n");
                checkout.write(&format!("chapters/{chapter}/Cargo.toml"), &manifest);
            }
        }
        checkout.git(&["init"]);
        checkout.commit();
        checkout
    }

    pub fn path(&self, path: &str) -> std::path::PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m."]);
    }

    pub fn git(&self, args: &[&str]) {
        let output = self.command("git").args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    pub fn lab(&self, args: &[&str]) -> Run {
        // Any folder of the checkout will do.
        let mut lab = self.command(env!("CARGO_BIN_EXE_lab"));
        let output = lab.args(args).current_dir(self.path("chapters")).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Run { text, succeeded: output.status.success() }
    }

    /// A command that sees none of the user's git settings, and no other repository.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.0.path());
        command
    }
}
