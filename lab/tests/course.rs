//! What `cargo lab course` tells a reader, and what it records. `course prove` judges the stages.

mod scratch;

use std::net::TcpListener;
use std::thread;

use scratch::{Checkout, Run, binary, lab};

const STAGE: &str =
    "title = 'A stage'\nbuild = ''\ndecisions = ''\nmistakes = ''\nhints = []\ncheck = []";

#[test]
fn a_failure_takes_back_a_pass_unless_a_later_stage_is_passed() {
    let book = Checkout::with(&[
        ("chapters/01-first/src/main.rs", ""),
        ("chapters/02-second/src/main.rs", ""),
        ("course/stages/01.toml", STAGE),
        ("course/stages/02.toml", STAGE),
        ("work/course/Cargo.toml", "not a manifest"),
        ("work/progress.toml", "format = 1\nstages.1.solved = true\nstages.2.solved = true"),
    ]);
    let course = |args: &[&str]| book.lab(&[&["course"], args].concat());
    course(&["check", "1"]).assert(false, &["passed stage 2, so your progress is unchanged"]);
    course(&["status"]).assert(true, &["1 A stage passed 2 A stage passed"]);
    course(&["check", "2"]).assert(false, &["does not compile"]);
    course(&["status"]).assert(true, &["1 A stage passed 2 A stage -"]);
}

#[test]
fn a_catch_up_says_what_it_takes_back_and_can_be_undone() {
    let book = Checkout::with(&[
        ("chapters/01-first/src/main.rs", ""),
        ("chapters/02-second/src/main.rs", ""),
        ("chapters/03-third/src/main.rs", ""),
        ("work/course/src/main.rs", "mine"),
        ("work/progress.toml", "format = 1\nstages.2.solved = true\nstages.3.solved = true"),
    ]);
    (1..=3).for_each(|number| book.write(&format!("course/stages/0{number}.toml"), STAGE));
    let versions = ["fastrand", "libc", "nix", "socket2"].map(|name| format!("{name} = '1'\n"));
    let support = "[workspace.dependencies]\nsupport.path = 'chapters/support'\n";
    book.write("Cargo.toml", &(support.to_owned() + &versions.concat()));
    for file in ["Cargo.lock", "rustfmt.toml", "chapters/support/Cargo.toml"] {
        book.write(file, "");
    }
    let course = |args: &[&str]| book.lab(&[&["course"], args].concat());

    let changes =
        ["Stage 1 went from not passed to skipped.", "Stages 2, 3 went from passed to not"];
    let run = course(&["catch-up", "1"]);
    run.assert(true, &[changes[0], changes[1], "`cargo lab restore work/course.backup-1`"]);
    course(&["status"]).assert(true, &["1 A stage skipped 2 A stage - 3 A stage -"]);
    course(&["show"]).assert(true, &["Stage 2"]);

    book.lab(&["restore", "work/course.backup-1"]).assert(true, &["from not passed to passed"]);
    course(&["status"]).assert(true, &["1 A stage - 2 A stage passed 3 A stage passed"]);
    assert_eq!(book.read("work/course/src/main.rs"), "mine");
}

fn check(stage: &str, command: &[&str]) -> Run {
    lab(&[&["course", "check", stage, "--"], command].concat())
}

#[test]
fn a_crash_after_the_banner_is_not_blamed_on_the_flags() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let addr = listener.local_addr().unwrap();
    thread::spawn(move || drop(listener.accept()));
    let run =
        check("7", &["sh", "-c", &format!("ulimit -c 0; echo listening on {addr}; kill -SEGV $$")]);
    run.assert(false, &["It crashed with SIGSEGV", "Read book/src/07-coroutines.md", "hint 7"]);
    assert!(!run.text.contains("--addr"), "{}", run.text);

    check("7", &["sh", "-c", "echo hello"]).assert(false, &["must take `--addr", "hint 7"]);
}

#[test]
fn an_earlier_stages_check_points_at_this_stage_too() {
    let run = check("4", &[&binary("ch02-threads")]);
    run.assert(false, &["This is stage 3's check", "for stage 4, and read book/src/04-poll.md"]);
}
