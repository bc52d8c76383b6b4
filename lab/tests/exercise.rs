//! `cargo lab exercise`, as a reader uses it, on a book of one chapter that compiles in a moment.

mod scratch;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use chapter_tests::observe::eventually;
use scratch::{Checkout, Run, await_end};

const WORKSPACE: &str = r#"
[workspace.dependencies]
exercise-kit = { path = "kit" }
support = { path = "chapters/support" }
"#;

const MANIFEST: &str = r#"
[package]
name = "ch01-sums"
edition = "2024"
[dependencies]
support.workspace = true
"#;

const DETAILS: &str = r#"
title = "Double it"
kind = "build"
difficulty = 1
hints = ["A nudge.", "Nearly the answer."]
why = "Twice is two times."
cpu_seconds = 1
"#;

const OVERLAY: &str = r#"
[starter]
fails = "one_is_doubled"
says = "not yet implemented"
edit = [{ file = "src/lib.rs", body_of = "fn double(", with = "    todo!()\n" }]

[[wrong]]
name = "adds one"
fails = "five_is_doubled"
says = "left: 6"
edit = [{ file = "src/lib.rs", find = "support::TWO * n", with = "n + 1" }]
"#;

const CHECKS: &str = "\
/// Begin with the least.
#[test]
fn one_is_doubled() {
    assert_eq!(ch01_sums::double(1), 2);
}

/// Doubling is not counting.
#[test]
fn five_is_doubled() {
    assert_eq!(ch01_sums::double(5), 10);
}
";

const EXERCISE: &str = "chapters/01-sums/exercises/1.1-double";
const ANSWER: &str = "support::TWO * n";

/// Starts a process that would stay for ten minutes, and notes its id and our own.
const STRAY: &str = r#"
    let stray = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    std::fs::write("ids.draft", format!("{} {}", stray.id(), std::process::id())).unwrap();
    std::fs::rename("ids.draft", "ids").unwrap();"#;

fn library(body: &str) -> String {
    format!("pub fn double(n: u32) -> u32 {{\n    {body}\n}}\n")
}

fn book() -> Checkout {
    let book = Checkout::with(&[
        (".gitignore", include_str!("../../.gitignore")),
        ("Cargo.toml", WORKSPACE),
        ("Cargo.lock", "version = 4\n"),
        ("rustfmt.toml", ""),
        ("kit/Cargo.toml", "[package]\nname = \"exercise-kit\"\nedition = \"2024\"\n"),
        ("kit/src/lib.rs", ""),
        ("chapters/01-sums/src/lib.rs", &library(ANSWER)),
        (&format!("{EXERCISE}/task.md"), "Write `double`.\n"),
        (&format!("{EXERCISE}/exercise.toml"), DETAILS),
        (&format!("{EXERCISE}/overlay.toml"), OVERLAY),
        (&format!("{EXERCISE}/checks.rs"), CHECKS),
    ]);
    book.write("chapters/01-sums/Cargo.toml", MANIFEST);
    book.write("chapters/support/Cargo.toml", "[package]\nname = \"support\"\nedition = \"2024\"");
    book.write("chapters/support/src/lib.rs", "pub const TWO: u32 = 2;\n");
    book.commit();
    book
}

impl Checkout {
    fn exercise(&self, line: &str) -> Run {
        self.lab(&["exercise"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
    }

    /// Starts 1.1, and saves `body` as the answer.
    fn answered(self, body: &str) -> Checkout {
        self.exercise("start 1.1").assert(true, &[]);
        self.write("work/1.1/src/lib.rs", &library(body));
        self
    }

    fn await_end_of_strays(&self) {
        self.read("work/.bench/ids").split(' ').for_each(await_end);
    }
}

/// A run of the lab that a failing test does not leave behind.
struct Background(Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn an_exercise_goes_from_listed_to_solved() {
    let book = book();
    book.exercise("list").assert(true, &["1.1 Double it build easy -", "exercise start 1.1`"]);
    book.exercise("check 1.1").assert(false, &["you have not started 1.1"]);
    book.exercise("start").assert(true, &["Write `double`.", "Open work/1.1/src/lib.rs:2"]);
    book.exercise("list").assert(true, &["easy started", "exercise check 1.1`"]);
    book.exercise("check").assert(false, &["FAIL one is doubled", "Begin with the least."]);

    book.write("work/1.1/src/lib.rs", &library("n +"));
    book.exercise("check").assert(false, &["src/lib.rs:3", "It does not compile yet"]);
    book.write("work/1.1/src/lib.rs", &library("n + 1"));
    let run = book.exercise("check");
    run.assert(false, &["ok one is doubled", "Doubling is not counting.", "1 of 2 passed"]);
    book.write("work/1.1/src/lib.rs", &library("n + n").replace('\n', "\r\n"));
    book.exercise("check").assert(true, &["Exercise 1.1 is solved."]);
    book.exercise("list").assert(true, &["easy solved", "1 of 1 solved"]);

    let mut cargo = book.command(env!("CARGO"));
    Run::of(cargo.arg("test").current_dir(book.path("work/1.1"))).assert(true, &["2 passed"]);
    assert_eq!(Run::of(book.command("git").args(["status", "--porcelain"])).text, "");
}

/// The book with a server, which ends well if 50 is doubled. Its kit takes that for one of the
/// black-box checks, and passes the others.
fn book_with_a_server() -> Checkout {
    let (book, root) = (book(), catalogue::Catalogue::find().unwrap().root().to_owned());
    let server = "fn main() {\n    assert_eq!(ch01_sums::double(50), 100);\n}\n";
    book.write("chapters/01-sums/src/main.rs", server);
    let stage = fs::read_to_string(root.join("course/stages/01.toml")).unwrap();
    book.write("course/stages/01.toml", &stage);
    book.write("kit/src/lib.rs", KIT);
    book
}

const KIT: &str = r#"
pub type Result<T> = std::result::Result<T, &'static str>;
pub struct Binary(pub &'static str);
#[macro_export]
macro_rules! binary {
    (1) => { $crate::Binary(env!("CARGO_BIN_EXE_exercise-1-1")) };
}
impl Binary {
    pub fn passes(&self, name: &str) -> Result<()> {
        let ends_well = || std::process::Command::new(self.0).status().unwrap().success();
        if !name.contains("split_line") || ends_well() { Ok(()) } else { Err("the server failed") }
    }
}"#;

const ONLY_FOR_SMALL: &str = "n.min(9) * 2";

#[test]
fn an_answer_must_pass_what_its_chapter_does_unless_the_exercise_skips_it() {
    let book = book_with_a_server().answered(ONLY_FOR_SMALL);
    let failure =
        ["FAIL lines: a split line", "the server failed", "Read book/src/01", "server.rs:"];
    book.exercise("check").assert(false, &failure);
    book.exercise("check 1.1 --dir ../work/1.1").assert(false, &failure);
    fs::remove_file(book.path("work/1.1/tests/server.rs")).unwrap();
    book.exercise("check").assert(false, &["has been edited", failure[0]]);
    book.write("work/1.1/src/lib.rs", &library(ANSWER));
    book.exercise("check").assert(true, &["checks of the chapter's server", "is solved"]);

    let details = |name| format!("{DETAILS}skips.'lines::{name}' = 'A reason.'");
    book.write(&format!("{EXERCISE}/exercise.toml"), &details("a_split_line_is_one_line"));
    book.exercise("reset").assert(true, &[]);
    book.write("work/1.1/src/lib.rs", &library(ONLY_FOR_SMALL));
    book.exercise("check").assert(true, &["is solved"]);
    book.write(&format!("{EXERCISE}/exercise.toml"), &details("gone"));
    book.exercise("prove --quick").assert(false, &["skips lines::gone, which its chapter"]);
}

#[test]
fn a_crate_from_before_it_was_given_its_chapters_checks_is_held_to_them() {
    let book = book_with_a_server().answered(ONLY_FOR_SMALL);
    fs::remove_file(book.path("work/1.1/tests/server.rs")).unwrap();
    let manifest = book.read("work/1.1/Cargo.toml").replace("\nchecks = ", "\nunused = ");
    book.write("work/1.1/Cargo.toml", &manifest);
    book.exercise("check").assert(false, &["FAIL lines: a split line"]);
}

#[test]
fn the_proof_holds_solutions_and_wrong_answers_to_the_chapters_checks() {
    let book = book_with_a_server();
    let edit = format!("file = 'src/lib.rs'\nfind = '{ANSWER}'\nwith = '{ONLY_FOR_SMALL}'");
    let wrong = "[[wrong]]\nfails = 'lines::a_split_line_is_one_line'\nsays = 'the server failed'";
    let overlay = format!("{EXERCISE}/overlay.toml");
    book.write(&overlay, &format!("{OVERLAY}{wrong}\n[[wrong.edit]]\n{edit}"));
    book.exercise("prove --on native").assert(true, &["wrong answers caught: 1 + 2"]);
    book.write(&overlay, &format!("{OVERLAY}[[solution]]\n{edit}"));
    book.exercise("prove --quick --on native").assert(false, &["solution: lines::a_split_line"]);
}

#[test]
fn a_verdict_depends_on_contents_and_not_on_the_age_of_a_file() {
    let book = book().answered("todo!()");
    fs::rename(book.path("work/1.1/src/lib.rs"), book.path("older.rs")).unwrap();
    book.write("work/1.1/src/lib.rs", &library(ANSWER));
    book.exercise("check").assert(true, &["is solved"]);
    fs::rename(book.path("older.rs"), book.path("work/1.1/src/lib.rs")).unwrap();
    book.exercise("check").assert(false, &["not yet implemented"]);
}

#[test]
fn the_copy_that_is_judged_has_the_crates_links_and_settings() {
    let book = book().answered("include!(\"linked/answer\")");
    book.write("elsewhere/answer", "n * env!(\"FACTOR\").len() as u32");
    for (target, link) in [("elsewhere", "linked"), ("nowhere", ".#lib.rs")] {
        let link = book.path("work/1.1/src").join(link);
        std::os::unix::fs::symlink(book.path(target), link).unwrap();
    }
    let config = book.read("work/1.1/.cargo/config.toml") + "[env]\nFACTOR = 'xx'";
    book.write("work/1.1/.cargo/config.toml", &config);
    book.exercise("check").assert(true, &["is solved"]);
}

#[test]
fn a_copy_of_the_checks_that_has_been_edited_decides_nothing() {
    let book = book().answered("todo!()");
    book.write("work/1.1/tests/checks.rs", &CHECKS.replace('\n', "\r\n"));
    assert!(!book.exercise("check").text.contains("has been edited"));
    book.write("work/1.1/tests/checks.rs", "#[test]\nfn nothing() {}\n");
    book.exercise("check").assert(false, &["has been edited", "not yet implemented"]);
    book.write("work/1.1/src/lib.rs", &library(ANSWER));
    book.exercise("check").assert(true, &["has been edited", "ok five is doubled"]);
}

#[test]
fn a_folder_that_is_handed_in_gets_a_verdict_from_our_checks() {
    let book = book();
    let verdict = || {
        let run = book.exercise("check 1.1 --json --dir ../theirs");
        let report: serde_json::Value = serde_json::from_str(&run.text).expect(&run.text);
        assert_eq!(run.succeeded, report["verdict"] == "passed");
        report["verdict"].clone()
    };
    assert_eq!(verdict(), "could-not-run");
    book.write("theirs/tests/checks.rs", "#[test]\nfn nothing() {}\n");
    for (answer, expected) in [(ANSWER, "passed"), ("n + 1", "wrong"), ("n +", "does-not-build")] {
        book.write("theirs/src/lib.rs", &library(answer));
        assert_eq!(verdict(), expected);
    }
    book.exercise("list").assert(true, &["0 of 1 solved"]);
}

/// The book, with a folder of `format-1/` as its `work/`.
fn book_with_stored_work(sample: &str) -> Checkout {
    let book = book();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").join(sample);
    for path in catalogue::sources::list(&sample).unwrap() {
        let text = fs::read_to_string(sample.join(&path)).unwrap();
        // Cargo and git must not take the sample for something of ours, so its names are changed.
        let path = path.display().to_string().replace("dot-", ".").replace(".sample", "");
        book.write(&format!("work/{path}"), &text);
    }
    book
}

/// The first release made the sample from this same book: `start`, `hint`, a right answer, `check`,
/// `reset` and a wrong answer.
#[test]
fn work_that_was_stored_in_format_1_opens() {
    let book = book_with_stored_work("exercise");
    book.exercise("hint").assert(true, &["Hint 2 of 2"]);
    let run = book.exercise("check");
    run.assert(false, &["ok one is doubled", "FAIL five is doubled"]);
    assert!(!run.text.contains("has been edited"), "{}", run.text);
    fs::remove_dir_all(book.path("work/1.1")).unwrap();
    fs::rename(book.path("work/1.1.backup-1"), book.path("work/1.1")).unwrap();
    book.exercise("check").assert(true, &["is solved"]);
}

/// A release in which the step was at `chapters/02a-sums` made the sample: for the exercise and for
/// stage 1, `start`, `hint`, a right answer and `check`.
#[test]
fn a_steps_exercise_and_a_course_that_were_stored_in_format_1_open() {
    let book = book_with_stored_work("step-and-course");
    let step = "chapters/02-sums/steps/02a-sums";
    for (folder, name) in [("chapters/02-sums", "02-sums"), (step, "02a-sums")] {
        book.write(&format!("{folder}/Cargo.toml"), &MANIFEST.replace("01-sums", name));
        book.write(&format!("{folder}/src/lib.rs"), &library(ANSWER));
    }
    for file in ["task.md", "exercise.toml", "overlay.toml", "checks.rs"] {
        let text = book.read(&format!("{EXERCISE}/{file}")).replace("ch01_sums", "ch02a_sums");
        book.write(&format!("{step}/exercises/2a.1-double/{file}"), &text);
    }
    let stage = "title = 'A stage'\nbuild = ''\ndecisions = ''\nmistakes = ''\n\
                 hints = ['First.', 'Second.']\ncheck = []";
    book.write("course/stages/01.toml", stage);
    book.write("course/stages/02.toml", stage);

    book.exercise("list").assert(true, &["1 of 2 solved"]);
    book.exercise("hint").assert(true, &["Hint 2 of 2"]);
    let run = book.exercise("check");
    run.assert(true, &["Exercise 2a.1 is solved"]);
    assert!(!run.text.contains("revised"), "{}", run.text);

    book.lab(&["course", "status"]).assert(true, &["1 A stage passed 2 A stage -"]);
    book.lab(&["course", "hint", "1"]).assert(true, &["Hint 2 of 2"]);
    book.lab(&["course", "start"]).assert(true, &["is as you left it"]);
    book.lab(&["course", "check"]).assert(true, &["Stage 2 is passed"]);
}

#[test]
fn hints_come_one_at_a_time_and_the_solution_changes_nothing() {
    let book = book().answered("mine");
    let first = book.exercise("hint");
    first.assert(true, &["Hint 1 of 2 A nudge."]);
    assert!(!first.text.contains("Nearly"), "{}", first.text);
    for _ in 0..2 {
        book.exercise("hint").assert(true, &["A nudge.", "Nearly the answer.", "all of them"]);
    }
    book.exercise("solution").assert(true, &["- todo!() + support::TWO * n", "Twice is two"]);
    assert_eq!(book.read("work/1.1/src/lib.rs"), library("mine"));
}

#[test]
fn work_is_checked_as_it_was_after_a_pull() {
    let (upstream, book) = (book(), Checkout::with(&[]));
    book.git(&["fetch", upstream.path("").to_str().unwrap()]);
    book.git(&["reset", "--hard", "FETCH_HEAD"]);
    let book = book.answered(ANSWER);
    let pull = || {
        upstream.commit();
        book.git(&["pull", "--ff-only", upstream.path("").to_str().unwrap()]);
    };

    upstream.write("chapters/support/src/lib.rs", "pub const PAIR: u32 = 2;\n");
    upstream.write(&format!("{EXERCISE}/checks.rs"), &CHECKS.replace("10", "11"));
    pull();
    book.exercise("check").assert(true, &["has revised this exercise", "solved"]);

    fs::remove_dir_all(upstream.path(EXERCISE)).unwrap();
    pull();
    book.exercise("start 1.1").assert(true, &["as you left it"]);
    book.exercise("check 1.1").assert(true, &["solved"]);
    book.exercise("reset 1.1").assert(false, &["there is no exercise"]);
    assert_eq!(book.read("work/1.1/src/lib.rs"), library(ANSWER));
}

#[test]
fn a_hang_a_spin_and_a_crash_are_diagnosed_and_leave_no_process() {
    let book = book().answered("");
    for (fault, diagnosis) in [
        ("loop { std::thread::park() }", "It hung"),
        ("loop { std::hint::spin_loop() }", "It spun, and was stopped after 1 s"),
        ("std::process::abort()", "It crashed with SIGABRT"),
        ("std::process::exit(0)", "exited in the middle of the check"),
    ] {
        book.write("work/1.1/src/lib.rs", &library(&format!("{STRAY} {fault}")));
        book.exercise("check").assert(false, &[diagnosis, "Begin with the least."]);
        book.await_end_of_strays();
    }
}

#[test]
fn a_lab_that_is_killed_in_mid_check_leaves_no_process() {
    // It keeps waking, so that the lab sees no hang and is still waiting when it is killed.
    let doze = "loop { std::thread::sleep(std::time::Duration::from_millis(100)) }";
    let book = book().answered(&format!("{STRAY} {doze}"));
    let mut lab = book.lab_command(&["exercise", "check"]);
    let lab = Background(lab.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    eventually("the check had begun", || Ok(book.path("work/.bench/ids").exists())).unwrap();
    drop(lab);
    book.await_end_of_strays();
}

#[test]
fn watching_checks_again_at_each_save_until_it_is_solved() {
    let book = book().answered("n");
    let mut lab = book.lab_command(&["exercise", "check", "--watch"]);
    let mut lab = Background(lab.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(lab.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    let session = move || {
        let mut awaits = |text: &str| assert!(lines.any(|it| it.contains(text)), "no {text:?}");
        for (news, next) in [("0 of 2", "n +"), ("not compile", "n + 1"), ("1 of 2", ANSWER)] {
            awaits(news);
            awaits("Watching");
            // As editors save, so that the lab cannot see a file that is half written.
            book.write("work/1.1/draft", &library(next));
            fs::rename(book.path("work/1.1/draft"), book.path("work/1.1/src/lib.rs")).unwrap();
        }
        awaits("is solved");
        assert!(lines.last().is_some_and(|line| line.contains("none left")));
    };
    watchdog::watch(session);
    assert!(lab.0.wait().unwrap().success());
}

#[test]
fn an_unknown_id_is_answered_with_the_known_ones() {
    let book = book();
    book.exercise("hint").assert(false, &["say which exercise"]);
    for verb in ["start", "check", "hint", "solution", "reset"] {
        book.exercise(&format!("{verb} 1.9")).assert(false, &["no exercise", "1.1 Double it"]);
        book.exercise(&format!("{verb} sums")).assert(false, &["an id looks like 6.2"]);
    }
}

#[test]
fn a_damaged_progress_file_is_named_and_left_alone() {
    let book = book().answered("mine");
    for (bytes, message) in [
        (&b""[..], "progress.toml is damaged"),
        (b"format = 1\n[exercises.\"1.", "progress.toml is damaged"),
        (b"format = 1\nexercises = 3", "progress.toml is damaged"),
        (b"\xff\0\0", "progress.toml is damaged"),
        (b"format = 2", "newer release"),
    ] {
        fs::write(book.path("work/progress.toml"), bytes).unwrap();
        for line in ["list", "start 1.1", "check 1.1", "hint 1.1", "reset 1.1"] {
            book.exercise(line).assert(false, &[message]);
        }
        assert_eq!(fs::read(book.path("work/progress.toml")).unwrap(), bytes);
    }
    fs::remove_file(book.path("work/progress.toml")).unwrap();
    book.exercise("list").assert(true, &["easy started"]);
    assert_eq!(book.read("work/1.1/src/lib.rs"), library("mine"));
}

#[test]
fn a_damaged_manifest_is_named_and_a_reset_mends_it() {
    let book = book().answered("mine");
    book.write("work/1.1/Cargo.toml", "[package");
    book.exercise("check").assert(false, &["work/1.1/Cargo.toml is damaged", "reset 1.1"]);
    book.exercise("reset").assert(true, &["Open work/1.1/src/lib.rs"]);
    assert_eq!(book.read("work/1.1.backup-1/src/lib.rs"), library("mine"));
}

#[test]
fn the_proof_fails_when_the_checks_cannot_tell_right_from_wrong() {
    let book = book();
    book.exercise("prove --repeat 2 --on native").assert(true, &["1 of 1 proofs hold"]);
    for (file, text, complaint) in [
        ("checks.rs", CHECKS.replace("10", "11"), "the solution: five_is_doubled failed"),
        ("overlay.toml", OVERLAY.replace("todo!()", "n + n"), "the starter: one_is_doubled passed"),
        ("overlay.toml", OVERLAY.replace("not yet", "never"), "failed without saying"),
        ("overlay.toml", OVERLAY.replace("n + 1", "n + n"), "\"adds one\": five_is_doubled passed"),
    ] {
        book.write(&format!("{EXERCISE}/{file}"), &text);
        book.exercise("prove").assert(false, &[complaint]);
        book.git(&["restore", "."]);
    }
    book.exercise("prove --quick").assert(true, &["wrong answers that fit: 1 + 1"]);
    book.write(&format!("{EXERCISE}/overlay.toml"), &OVERLAY.replace(ANSWER, "gone"));
    book.exercise("prove --quick").assert(false, &["\"adds one\": overlay.toml does not fit"]);
}

#[test]
fn the_status_is_the_verdict_when_nobody_reads_the_output() {
    let book = book().answered("mine");
    for (answer, is_right) in [("n + 1", false), ("n + n", true)] {
        book.write("work/1.1/src/lib.rs", &library(answer));
        let (_, closed) = std::io::pipe().unwrap();
        let mut lab = book.lab_command(&["exercise", "check"]);
        lab.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(lab.status().unwrap().success(), is_right, "{answer}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_readers_own_flags_do_not_choose_the_poller() {
    for (start, flags, right) in [
        ("start 1.1 --kqueue", "-Cdebuginfo=0", "kqueue_model"),
        ("start 1.1", "--cfg=kqueue_model", "not(kqueue_model)"),
    ] {
        let book = book();
        book.write(".cargo/config.toml", &format!("target.'cfg(unix)'.rustflags = ['{flags}']"));
        book.exercise(start).assert(true, &[]);
        book.write(
            "work/1.1/src/lib.rs",
            &library(&format!("if cfg!({right}) {{ n + n }} else {{ 0 }}")),
        );
        book.exercise("check").assert(true, &["is solved"]);
    }
}

/// Gives the book a lab that only prints its arguments, and a setting of the reader's.
fn with_a_stand_in_for_the_lab(book: &Checkout) {
    book.write("Cargo.toml", &format!("workspace.members = ['lab']\n{WORKSPACE}"));
    let config = format!("build.target-dir = 'mine'\n{}", include_str!("../../.cargo/config.toml"));
    book.write(".cargo/config.toml", &config);
    book.write("lab/Cargo.toml", "[package]\nname = 'lab'\nedition = '2024'");
    book.write("lab/src/main.rs", "fn main() { println!(\"{:?}\", std::env::args()) }");
}

#[test]
fn the_lab_is_found_from_every_crate_after_the_checkout_has_moved() {
    let (old, book) = (book_with_stored_work("step-and-course"), Checkout::with(&[]));
    let alias =
        "[alias]\nlab = \"lab-by-path\"\nlab-by-path = [\"run\", \"--manifest-path\", \"/gone\"]\n";
    old.write("work/.cargo/config.toml", alias);
    old.exercise("start 1.1 --kqueue").assert(true, &[]);
    with_a_stand_in_for_the_lab(&old);
    fs::rename(old.path(""), book.path("moved")).unwrap();
    for folder in ["work", "work/1.1/src", "work/2a.1", "work/course/src"] {
        let mut cargo = book.command(env!("CARGO"));
        cargo.args(["lab", "a b"]).current_dir(book.path("moved").join(folder));
        Run::of(&mut cargo).assert(true, &["mine/debug/lab", "\"a b\""]);
    }
    assert!(!book.path("moved/target").exists());
}

#[test]
fn a_command_that_was_passed_on_knows_where_it_was_typed() {
    let book = book().answered("mine");
    fs::remove_file(book.path("work/progress.toml")).unwrap();
    let from = book.path("work/1.1/src").display().to_string();
    book.lab(&["--from", &from, "exercise", "hint"]).assert(true, &["A nudge."]);
    let run = book.lab(&["--from", &from, "chek", "1.1"]);
    run.assert(false, &["Did you mean `cargo lab exercise check 1.1`?"]);
}

#[test]
fn an_exercises_id_in_the_place_of_a_chapter_is_recognised() {
    let book = book_with_a_server();
    for words in [&["check", "1.1"][..], &["course", "check", "1.1"], &["diff", "1.1"]] {
        book.lab(words).assert(false, &["Did you mean `cargo lab exercise check 1.1`?"]);
    }
}

#[test]
fn the_list_can_be_of_one_chapter() {
    let list = |chapter| {
        let text = scratch::lab(&["exercise", "list", chapter]).text;
        ["16b.1 ", "16c.1 ", "16.1 ", " 6.1 "].map(|id| text.contains(id))
    };
    assert_eq!(list("16B"), [true, false, false, false]);
    assert_eq!(list("16"), [true, true, true, false]);
    assert_eq!(list("edge-triggered"), [false, false, false, true]);
}

#[test]
fn a_reset_says_what_changed_and_how_to_undo_it() {
    let book = book().answered(ANSWER);
    book.exercise("check").assert(true, &[]);
    let undo = "`cargo lab restore work/1.1.backup-1`";
    book.exercise("reset").assert(true, &["Exercise 1.1 went from passed to not passed.", undo]);
    book.lab(&["restore", "work/1.1"]).assert(false, &["work/ has 1.1.backup-1"]);
    book.lab(&["restore", "work/1.1.backup-1"]).assert(true, &["restore work/1.1.backup-2"]);
    book.exercise("list").assert(true, &["1 of 1 solved"]);
    book.exercise("start 1.1").assert(true, &["as you left it"]);
    assert_eq!(book.read("work/1.1/src/lib.rs"), library(ANSWER));
    assert_eq!(book.read("work/1.1.backup-2/src/lib.rs"), library("todo!()"));
}

#[test]
fn the_editor_is_told_of_a_crate_unless_the_reader_keeps_the_list() {
    let book = book().answered("mine");
    assert!(
        book.read(".vscode/settings.json").contains(r#"["Cargo.toml", "work/1.1/Cargo.toml"]"#)
    );
    let theirs = r#"{ "rust-analyzer.linkedProjects": ["Cargo.toml"] }"#;
    book.write(".vscode/settings.json", theirs);
    book.exercise("start 1.1").assert(true, &["For completion, add \"work/1.1/Cargo.toml\""]);
    assert_eq!(book.read(".vscode/settings.json"), theirs);
}
