//! A small checkout in a temporary folder, with a space in its path.

// Each test file is a crate of its own, and none uses all of this.
#![allow(dead_code)]

use std::fs;
use std::process::Command;

use chapter_tests::observe::eventually;
use harness::{Build, Catalogue};
use tempfile::TempDir;

pub struct Checkout(TempDir);

/// What a run of the lab printed, stdout first, and whether it succeeded.
pub struct Run {
    pub text: String,
    pub succeeded: bool,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Run { text, succeeded: output.status.success() }
    }

    /// Asserts the outcome, and that each phrase was printed, however its lines were wrapped.
    #[track_caller]
    pub fn assert(&self, succeeded: bool, phrases: &[&str]) {
        let flat = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let missing: Vec<_> = phrases.iter().filter(|phrase| !flat.contains(**phrase)).collect();
        assert!(missing.is_empty(), "{missing:?} is not in:\n{}", self.text);
        assert_eq!(self.succeeded, succeeded, "{}", self.text);
    }
}

/// Runs the lab on the real checkout.
pub fn lab(words: &[&str]) -> Run {
    Run::of(Command::new(env!("CARGO_BIN_EXE_lab")).args(words))
}

/// Builds one of the book's servers, and returns its path.
pub fn binary(package: &str) -> String {
    let build = Build::like_this_program(Catalogue::find().unwrap().root());
    build.program(package).unwrap().path().to_str().unwrap().to_owned()
}

/// Waits for the end of a process that is not our child. One that nobody has reaped has ended too.
pub fn await_end(id: &str) {
    let has_ended = || {
        let state = Command::new("ps").args(["-o", "state=", "-p", id.trim()]).output()?.stdout;
        Ok(matches!(state.trim_ascii(), [] | [b'Z', ..]))
    };
    eventually(&format!("process {id} had ended"), has_ended).unwrap();
}

impl Checkout {
    /// Commits `files`, with a manifest for each chapter that they mention.
    pub fn with(files: &[(&str, &str)]) -> Checkout {
        let checkout = Checkout(TempDir::with_prefix("a checkout ").unwrap());
        checkout.write("chapters/support/src/lib.rs", "");
        checkout.write("Cargo.toml", "");
        for (path, text) in files {
            checkout.write(path, text);
            let folders = Vec::from_iter(path.split('/'));
            let depth = match folders[..] {
                ["chapters", _, "steps", ..] => 4,
                ["chapters", ..] => 2,
                _ => continue,
            };
            let manifest = format!("[package]\nname = \"ch{}\"\n", folders[depth - 1]);
            checkout.write(&format!("{}/Cargo.toml", folders[..depth].join("/")), &manifest);
        }
        checkout.git(&["init"]);
        checkout.commit();
        checkout
    }

    /// Chapter 15 imports a file from 10. A step copies it in, and moves another. 17 branches from 10.
    pub fn with_a_step() -> Checkout {
        let (worker, task) = ("worker\na\nb\nc\n", "task\n1\n2\n3\nwaker\n");
        let book = Checkout::with(&[
            ("chapters/10-first/src/task.rs", "task\n1\n2\n3\n"),
            ("chapters/10-first/src/worker.rs", worker),
            ("chapters/15-last/src/worker.rs", worker),
            ("chapters/16-runtime/steps/16a-step/src/task/g.rs", task),
            ("chapters/16-runtime/steps/16a-step/src/scheduler/worker.rs", worker),
            ("chapters/16-runtime/src/main.rs", ""),
            ("src/task/g.rs", task),
            ("src/scheduler/worker.rs", worker),
            ("chapters/17-branch/src/worker.rs", worker),
        ]);
        for (folder, more) in [
            ("15-last", "[dependencies]\nch10-first = '1'"),
            ("16-runtime/steps/16a-step", "[dependencies]\nnix = '1'"),
            ("17-branch", "metadata.chapter.from = '10-first'"),
        ] {
            let chapter = folder.rsplit('/').next().unwrap();
            let manifest = format!("[package]\nname = 'ch{chapter}'\n{more}");
            book.write(&format!("chapters/{folder}/Cargo.toml"), &manifest);
        }
        book
    }

    pub fn path(&self, path: &str) -> std::path::PathBuf {
        self.0.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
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
        Run::of(&mut self.lab_command(args))
    }

    pub fn lab_command(&self, args: &[&str]) -> Command {
        let mut lab = self.command(env!("CARGO_BIN_EXE_lab"));
        // Any folder of the checkout will do.
        lab.args(args).current_dir(self.path("chapters"));
        lab
    }

    /// A command that sees none of the user's git settings, and no other repository.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear();
        for name in ["PATH", "CARGO", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.0.path());
        command
    }
}
