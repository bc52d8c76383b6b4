//! `cargo lab diff`, on scratch checkouts.

mod scratch;

use scratch::Checkout;

fn book() -> Checkout {
    Checkout::with(&[
        ("chapters/14-old/src/main.rs", "same\n"),
        ("chapters/14-old/src/server.rs", "one\ntwo\n"),
        ("chapters/14-old/src/gone.rs", "dropped text\n"),
        ("chapters/15-new/src/main.rs", "same\r\n"),
        ("chapters/15-new/src/server.rs", "one\nthree\n"),
        ("chapters/15-new/src/timer.rs", "tick\n"),
        ("chapters/15-new/src/.timer.rs.swp", "an editor's file\n"),
        ("chapters/16-runtime/src/main.rs", "same\n"),
        ("src/core/timer.rs", "tick\ntock\n"),
    ])
}

#[test]
fn one_chapter_is_compared_with_the_one_before() {
    let run = book().lab(&["diff", "15"]);
    let expected = "\
From 14-old to 15-new

--- chapters/14-old/src/server.rs
+++ chapters/15-new/src/server.rs
@@ -1,2 +1,2 @@
 one
-two
+three

--- /dev/null
+++ chapters/15-new/src/timer.rs
@@ -0,0 +1 @@
+tick

2 files, 2 lines added, 1 removed

Not in 15-new (imported, or no longer needed):
  chapters/14-old/src/gone.rs
";
    assert_eq!(run.text, expected);
    assert!(run.succeeded);
}

#[test]
fn sixteen_includes_the_runtime_and_follows_files_that_moved() {
    let text = book().lab(&["diff", "Runtime", "--stat"]).text;
    assert!(text.contains("src/core/timer.rs    +1    -0  was timer.rs\n1 file,"), "{text}");
}

#[test]
fn any_two_chapters_compare_in_the_order_given() {
    let text = book().lab(&["diff", "15", "old"]).text;
    assert!(text.contains("-three\n+two\n"), "{text}");
}

#[test]
fn the_first_chapter_is_all_new() {
    let text = book().lab(&["diff", "14", "--stat"]).text;
    assert!(text.contains("3 files, 4 lines added, 0 removed"), "{text}");
}

#[test]
fn steps_lead_up_to_their_number_and_a_branch_starts_where_it_says() {
    let book = Checkout::with(&[
        ("chapters/09-root/src/main.rs", "9\n"),
        ("chapters/15-new/src/main.rs", "15\n"),
        ("chapters/16-runtime/steps/16a-first/src/main.rs", "16a\n"),
        ("chapters/16-runtime/steps/16b-second/src/main.rs", "16b\n"),
        ("chapters/16-runtime/src/main.rs", "16\n"),
        ("chapters/17-branch/src/main.rs", "17\n"),
        ("src/lib.rs", ""),
    ]);
    let branch = |from: &str| {
        let manifest = format!("[package]\nname = 'ch17'\nmetadata.chapter.from = '{from}'");
        book.write("chapters/17-branch/Cargo.toml", &manifest);
    };
    branch("09-root");
    book.lab(&["diff", "16A"]).assert(true, &["From 15-new to 16a-first"]);
    book.lab(&["diff", "ch16b"]).assert(true, &["From 16a-first to 16b-second"]);
    book.lab(&["diff", "16-runtime/steps/16b-second/"]).assert(true, &["to 16b-second"]);
    book.lab(&["diff", "16"]).assert(true, &["From 16b-second to 16-runtime"]);
    book.lab(&["diff", "17"]).assert(true, &["From 09-root to 17-branch", "-9 +17"]);
    branch("18-later");
    book.lab(&["diff", "17"]).assert(false, &["\"18-later\" is not an earlier chapter"]);
}

#[test]
fn a_step_shows_its_moves_its_dependencies_and_what_it_copies_in() {
    let book = Checkout::with_a_step();
    let phrases = [
        "--- chapters/10-first/src/task.rs +++ chapters/16-runtime/steps/16a-step/src/task/g.rs",
        "+waker",
        "Only moved: src/scheduler/worker.rs.",
        "-ch10-first = '1' +nix = '1'",
    ];
    book.lab(&["diff", "16a"]).assert(true, &phrases);
    let counts = ["g.rs +1 -0 was chapters/10-first/src/task.rs", "+0 -0 was worker.rs"];
    book.lab(&["diff", "16a", "--stat"]).assert(true, &counts);
}

#[test]
fn imports_are_left_out_only_if_they_do_no_more_than_follow_a_move() {
    let both = "use crate::lease::Lease;\nuse std::sync::{Arc, Mutex};\n";
    for (imports, is_shown) in [
        (both.replace("crate::lease", "crate::scheduler::lease"), false),
        (both.replace("lease::Lease", "scheduler::{\n    lease::Lease,\n}"), false),
        (both.replace("lease::Lease", "scheduler::lease::{Lease, Slice}"), true),
        (both.replace("{Arc, Mutex}", "Arc;\nuse crate::sync::Mutex"), true),
        (format!("mod timers;\n{both}"), true),
    ] {
        let book = Checkout::with(&[
            ("chapters/01-old/src/lease.rs", "struct Lease;\n"),
            ("chapters/01-old/src/net.rs", &format!("{both}\nfn read() {{}}\n")),
            ("chapters/02-new/src/scheduler/lease.rs", "struct Lease;\n"),
            ("chapters/02-new/src/net.rs", &format!("{imports}\nfn read() {{}}\n")),
        ]);
        let text = book.lab(&["diff", "2"]).text;
        assert_eq!(text.contains("@@"), is_shown, "{text}");
        assert_eq!(text.contains("imports have changed: src/net.rs."), !is_shown, "{text}");
        book.lab(&["diff", "2", "--stat"]).assert(true, &["net.rs +", "lease.rs +0 -0"]);
    }
}
