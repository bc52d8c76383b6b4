//! Commands, children and their streams.

use std::io::{self, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::descriptors::{exercise_reading, exercise_writing, file_with};
use crate::support::*;

/// Runs `action` with files as our own three streams, and says what reached the last two.
fn with_files_as_streams<T>(action: impl FnOnce() -> T) -> (T, [String; 2]) {
    let earlier = [io::stdout().as_fd(), io::stderr().as_fd()].map(|it| it.try_clone_to_owned());
    let files = [file_with(b""), file_with(b"")];
    dup2_stdin(file_with("ours\n".repeat(9).as_bytes())).unwrap();
    dup2_stdout(&files[0]).and(dup2_stderr(&files[1])).unwrap();
    let value = action();
    let [output, errors] = earlier.map(Result::unwrap);
    dup2_stdout(output).and(dup2_stderr(errors)).unwrap();
    let text = files.map(|mut file| file.rewind().and_then(|()| io::read_to_string(file)).unwrap());
    (value, text)
}

fn stream_of(kind: &str) -> Stdio {
    match kind {
        "inherit" => Stdio::inherit(),
        "null" => Stdio::null(),
        "piped" => Stdio::piped(),
        "our output" => io::stdout().into(),
        _ => file_with("chosen\n".repeat(99).as_bytes()).into(),
    }
}

scripts! {
    fn settings(notes) {
        let mut command = Command::new("/bin/sh");
        note!(notes, subjects: command);
        note!(notes, plain: command.arg("-c"), command.args([r#"echo "$0|$1|$A|$B|$C|$HOME"; pwd -P"#, "two words", ""]));
        note!(notes, plain: command.env("A", "first"), command.envs([("A", "last"), ("B", "x=y"), ("C", "c")]));
        note!(notes, plain: command.env_remove("C"), command.current_dir("/"));
        note!(notes: command.output(), command.env_clear().env("B", "only").output());
        note!(notes: command.stdin(Stdio::null()).output(), command.stderr(Stdio::null()).output());
        note!(notes: command.stdout(Stdio::null()).output(), command.status(), command.spawn().and_then(|mut it| it.wait()));

        // A name that is set twice reaches the child once.
        note!(notes: Command::new("/usr/bin/env").env_clear().env("A", "1").env("A", "2").output());
        note!(notes: Command::new("./sh").current_dir("/bin").args(["-c", "echo found"]).output());
        let mut renamed = Command::new("sh");
        as_std(&mut renamed).arg0("another").process_group(0);
        note!(notes: renamed.args(["-c", "echo $0"]).output());
    }

    fn failures(notes) {
        for program in ["", "/", "/no/such", "no-such-program", "/dev/null", "a\0b"] {
            note!(notes: Command::new(program).output(), Command::new(program).status());
        }
        note!(notes: Command::new("true").arg("a\0b").status(), Command::new("true").env("A", "a\0B=b").status());
        note!(notes: Command::new("true").current_dir("/no/such").status(), Command::new("true").env("PATH", "").status());
        for script in ["exit 42", "kill -TERM $$", "echo out; echo errors >&2; exit 1", "exec >&- 2>&-; sleep 0.01"] {
            note!(notes: Command::new("sh").args(["-c", script]).output());
        }
    }

    fn children(notes) {
        let start = |script| {
            let mut command = Command::new("sh");
            command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            command.spawn().unwrap()
        };
        let mut child = start("echo $$; exec cat");
        note!(notes, subjects: child);
        let id = io::BufRead::lines(io::BufReader::new(child.stdout.as_mut().unwrap())).next().unwrap().unwrap();
        note!(notes, plain: child.id().to_string() == id);
        note!(notes: child.try_wait(), child.kill(), child.wait(), child.wait(), child.try_wait(), child.kill());
        note!(notes, plain: child.id().to_string() == id);
        note!(notes: child.wait_with_output());

        for (script, is_on_stdout) in [("cat", true), ("cat >&2", false)] {
            let mut child = start(script);
            exercise_writing(notes, child.stdin.take().unwrap());
            note!(notes: child.wait());
            match is_on_stdout {
                true => exercise_reading(notes, child.stdout.take().unwrap()),
                false => exercise_reading(notes, child.stderr.take().unwrap()),
            }
            note!(notes: child.wait_with_output());
        }

        let mut child = start("exec <&-; echo closed");
        note!(notes: read_all(child.stdout.as_mut().unwrap()));
        exercise_writing(notes, child.stdin.as_ref().unwrap());
        note!(notes: child.wait());

        let mut first = start("cat");
        let second = Command::new("cat").stdin(first.stdout.take().unwrap()).stdout(Stdio::piped()).spawn().unwrap();
        note!(notes: first.stdin.as_ref().unwrap().write_all(b"through"), first.wait_with_output(), second.wait_with_output());
    }

    fn streams_that_are_chosen_before_and_between_calls(notes) {
        let call = |command: &mut Command, name| match name {
            "output" => format!("{:?}", command.output()),
            "spawn" => format!("{:?}", command.spawn().unwrap().wait_with_output()),
            "status" => format!("{:?}", command.status()),
            _ => String::new(),
        };
        let choose = |command: &mut Command, stream, kind| match stream {
            "stdin" => _ = as_std(command).stdin(stream_of(kind)),
            "stdout" => _ = as_std(command).stdout(stream_of(kind)),
            "stderr" => _ = as_std(command).stderr(stream_of(kind)),
            "stdout, directly" => _ = command.stdout(stream_of(kind)),
            _ => _ = as_std(command).arg0("sh"),
        };
        for first in ["nothing", "output", "spawn", "status"] {
            for stream in ["stdin", "stdout", "stderr", "stdout, directly", "none"] {
                for kind in ["inherit", "null", "piped", "our output", "file"] {
                    let mut command = Command::new("sh");
                    command.args(["-c", "read line; echo out $line; echo errors >&2"]);
                    let outcome = with_files_as_streams(|| {
                        let before = call(&mut command, first);
                        choose(&mut command, stream, kind);
                        let order = if first == "spawn" { ["output", "status"] } else { ["spawn", "output"] };
                        (before, order.map(|name| call(&mut command, name)))
                    });
                    note!(notes, plain: (first, stream, kind, outcome));
                }
            }
        }
    }
}
