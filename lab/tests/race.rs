//! `cargo lab race` and `cargo lab trace view`, on the real checkout.

mod scratch;

use std::fs;

use scratch::lab;

#[test]
fn each_listed_race_has_a_table_that_fits_a_terminal() {
    let list = lab(&["race", "list"]).text;
    assert_eq!(list.lines().count(), 8);
    for name in list.lines().filter_map(|line| line.split(' ').next()) {
        let run = lab(&["race", name]);
        run.assert(true, &["1 |", ".rs:", "schedules end badly"]);
        assert!(run.text.lines().all(|line| line.chars().count() <= 100), "{}", run.text);
    }
    lab(&["race", " Check_then Park "]).assert(true, &["| G1's worker | The poll thread"]);
    lab(&["race", "deadline"]).assert(true, &["G1 is run twice", "Another thread can get in"]);
    lab(&["race", "relay"]).assert(false, &["no race called \"relay\"", "thief"]);
}

#[test]
fn a_trace_is_put_in_a_page_as_text_and_anything_else_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (file, page) = (folder.path().join("a trace.json"), folder.path().join("page.html"));
    let view = || lab(&["trace", "view", file.to_str().unwrap(), "--out", page.to_str().unwrap()]);
    view().assert(false, &["cannot read", "a trace.json"]);

    let whole = include_str!("../../book/player/format-1.json");
    for (text, complaint) in [
        (&whole[..999], "cut short"),
        ("", "cut short"),
        ("{}", "not a trace"),
        ("hi", "not a trace"),
    ] {
        fs::write(&file, text).unwrap();
        view().assert(false, &[complaint]);
    }
    fs::File::create(&file).unwrap().set_len(257 << 20).unwrap();
    view().assert(false, &["256 MiB"]);
    assert!(!page.exists());

    fs::write(&file, whole.replace("a channel to receive", "</script><b>")).unwrap();
    view().assert(true, &["page.html"]);
    assert!(!fs::read_to_string(&page).unwrap().contains("</script><b>"));

    // An editor may add a byte-order mark, or save a letter in another encoding than UTF-8.
    let (before, after) = whole.split_once("a channel to receive").unwrap();
    let edited = [b"\xef\xbb\xbf", before.as_bytes(), b"caf\xe9", after.as_bytes()].concat();
    fs::write(&file, edited).unwrap();
    view().assert(true, &["page.html"]);
    let html = fs::read_to_string(&page).unwrap();
    assert!(html.contains("caf\u{fffd}") && !html.contains('\u{feff}'));
}
