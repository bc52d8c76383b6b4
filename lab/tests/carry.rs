//! `cargo lab carry`, on scratch git repositories.

mod scratch;

use std::fs;

use scratch::Checkout;

/// Chapter 2 carries the file, 3 changes its last line, 4 carries that, and 5 drops it.
const FILES: [(&str, &str); 6] = [
    ("chapters/01-a/src/x.rs", "top\n1\n2\n3\nend\n"),
    ("chapters/02-b/src/x.rs", "top\n1\n2\n3\nend\n"),
    ("chapters/03-c/src/x.rs", "top\n1\n2\n3\nfinish\n"),
    ("chapters/04-d/src/x.rs", "top\n1\n2\n3\nfinish\n"),
    ("chapters/05-e/src/y.rs", ""),
    ("chapters/06-f/src/x.rs", "top\n1\n2\n3\nend\n"),
];

fn text(checkout: &Checkout, chapter: usize) -> String {
    checkout.read(FILES[chapter - 1].0)
}

fn edit(checkout: &Checkout, chapter: usize, from: &str, to: &str) {
    checkout.write(FILES[chapter - 1].0, &text(checkout, chapter).replace(from, to));
}

fn carry(checkout: &Checkout, args: &[&str]) -> String {
    let run = checkout.lab(&[&["carry"], args].concat());
    assert!(run.succeeded, "{}", run.text);
    run.text
}

#[test]
fn an_edit_goes_forward_until_the_file_is_dropped_and_only_once() {
    let checkout = Checkout::with(&FILES);
    edit(&checkout, 2, "top\n", "top\nmore\n");
    for verdict in ["takes the edit", "needs no change"] {
        assert!(carry(&checkout, &["2"]).contains(&format!("04-d/src/x.rs {verdict}")));
        assert_eq!(text(&checkout, 3), "top\nmore\n1\n2\n3\nfinish\n");
        assert_eq!(text(&checkout, 4), text(&checkout, 3));
        assert_eq!([text(&checkout, 1), text(&checkout, 6)], [FILES[0].1, FILES[5].1]);
    }
}

#[test]
fn an_edit_can_be_revised_before_it_is_committed() {
    let checkout = Checkout::with(&FILES);
    for (from, to) in [("top", "first"), ("first", "second"), ("second", "third")] {
        edit(&checkout, 1, from, to);
        carry(&checkout, &["1"]);
        assert_eq!(text(&checkout, 4), format!("{to}\n1\n2\n3\nfinish\n"));
    }
}

#[test]
fn an_edit_that_was_undone_in_a_later_chapter_is_carried_again() {
    let checkout = Checkout::with(&FILES);
    edit(&checkout, 1, "top", "first");
    carry(&checkout, &["1"]);
    checkout.git(&["restore", FILES[2].0]);
    carry(&checkout, &["1"]);
    assert_eq!(text(&checkout, 3), "first\n1\n2\n3\nfinish\n");
}

#[test]
fn uncommitted_work_in_a_later_chapter_is_kept() {
    let checkout = Checkout::with(&FILES);
    edit(&checkout, 1, "top", "first");
    edit(&checkout, 3, "3", "mine");
    carry(&checkout, &["1"]);
    assert_eq!(text(&checkout, 3), "first\n1\n2\nmine\nfinish\n");
    assert_eq!(text(&checkout, 4), text(&checkout, 3));
}

#[test]
fn a_conflict_keeps_both_sides_and_its_resolution_goes_on() {
    let checkout = Checkout::with(&FILES);
    edit(&checkout, 1, "end", "stop");
    for _ in 0..2 {
        let run = checkout.lab(&["carry", "1"]);
        assert!(!run.succeeded);
        assert!(run.text.contains("03-c/src/x.rs has a CONFLICT at line 5"), "{}", run.text);
        let marked = text(&checkout, 3);
        assert_eq!(["<<<<<<<", "finish", "stop"].map(|it| marked.matches(it).count()), [1; 3]);
        assert_eq!(text(&checkout, 4), FILES[3].1);
    }
    let resolved = "top\n1\n2\n3\nboth\n";
    checkout.write(FILES[2].0, resolved);
    for _ in 0..2 {
        carry(&checkout, &["1"]);
        assert_eq!([text(&checkout, 3), text(&checkout, 4)], [resolved; 2]);
    }
}

#[test]
fn a_conflict_can_be_resolved_by_keeping_the_later_text() {
    let checkout = Checkout::with(&FILES);
    edit(&checkout, 1, "end", "stop");
    assert!(!checkout.lab(&["carry", "1"]).succeeded);
    checkout.write(FILES[2].0, FILES[2].1);
    carry(&checkout, &["1"]);
    assert_eq!([text(&checkout, 3), text(&checkout, 4)], [FILES[2].1; 2]);
}

#[test]
fn a_committed_edit_needs_since() {
    let checkout = Checkout::with(&FILES);
    edit(&checkout, 1, "top", "first");
    checkout.commit();
    assert!(carry(&checkout, &["1"]).contains("--since"));
    assert_eq!(text(&checkout, 2), FILES[1].1);
    carry(&checkout, &["1", "--since", "HEAD~1"]);
    assert_eq!(text(&checkout, 2), text(&checkout, 1));
    assert!(checkout.lab(&["carry", "1", "--since", "never"]).text.contains("cannot find commit"));
}

#[test]
fn saving_with_crlf_is_not_an_edit_to_every_line() {
    let checkout = Checkout::with(&FILES);
    checkout.write(FILES[0].0, "first\r\n1\r\n2\r\n3\r\nend\r\n");
    carry(&checkout, &["1"]);
    assert_eq!(text(&checkout, 3), "first\n1\n2\n3\nfinish\n");
}

#[test]
fn new_and_deleted_files_are_named_and_left_alone() {
    let checkout = Checkout::with(&FILES);
    fs::rename(checkout.path(FILES[0].0), checkout.path("chapters/01-a/src/z.rs")).unwrap();
    let report = carry(&checkout, &["1"]);
    assert!(report.contains("z.rs is new") && report.contains("x.rs is deleted"), "{report}");
    assert_eq!(text(&checkout, 2), FILES[1].1);
}

#[test]
fn an_edit_follows_moves_imports_and_branches_as_far_as_the_library() {
    let book = Checkout::with_a_step();
    book.write("chapters/10-first/src/task.rs", "TASK\n1\n2\n3\n");
    book.write("chapters/10-first/src/worker.rs", "WORKER\na\nb\nc\n");
    carry(&book, &["10"]);
    assert_eq!(book.read("src/task/g.rs"), "TASK\n1\n2\n3\nwaker\n");
    assert_eq!(book.read("src/scheduler/worker.rs"), "WORKER\na\nb\nc\n");
    assert_eq!(book.read("chapters/17-branch/src/worker.rs"), "WORKER\na\nb\nc\n");
}
