//! Each check is shown failing, on a small book that is otherwise sound.

mod questions;
mod translations;

use std::fs;

use tempfile::TempDir;

use crate::{build, record, serve};

const EXERCISE: &str = "title = 'A'\nkind = 'build'\ndifficulty = 1\nhints = []\nwhy = ''";
const OVERLAY: &str = "[starter]\nfails = ''\nsays = ''\n";

const FILES: &[(&str, &str)] = &[
    ("book/book.toml", "[build]\nuse-default-preprocessors = false\n"),
    ("book/src/SUMMARY.md", "[Page](page.md)\n[Other](other.md)\n"),
    ("book/src/other.md", "# Other\n\n## Far away\n"),
    ("book/figures/good.fig", "alt A box\r\n\nbox 0,0 90,30 \"`a<b`|c\" run\ntext 5,5 1,000\n"),
    ("book/figures/mute.fig", "line 0,0 5,5"),
    ("book/figures/wide.fig", "box 400,0 90,30 a"),
    ("book/figures/pink.fig", "alt A line\nline 0,0 5,5 pink"),
    ("book/figures/round.fig", "circle 0,0"),
    ("book/transcripts/run.txt", "$ cargo lab try 1 second\n<waited>\n\n*twice*\n"),
    ("book/transcripts/blank.txt", "$ cargo lab tour\n"),
    (
        "book/traces/whole.json",
        r#"{"otherData": {"dropped": 0}, "traceEvents": [{"cat": "event", "name": "it's"}, {"name": "slice"}]}"#,
    ),
    ("book/traces/cut.json", r#"{"otherData": {"dropped": 1}, "traceEvents": []}"#),
    ("chapters/01-a/Cargo.toml", "package.name = 'ch01-a'"),
    ("chapters/02-b/Cargo.toml", "package.name = 'ch02-b'\n[dependencies]\nnix = '1'"),
    ("chapters/03a-c/Cargo.toml", "package.name = 'ch03a-c'"),
    ("chapters/03a-c/exercises/3a.1-x/task.md", "Take a step."),
    ("chapters/03a-c/exercises/3a.1-x/exercise.toml", EXERCISE),
    ("chapters/01-a/src/same.rs", "fn same() {}\n"),
    ("chapters/01-a/src/here.rs", "fn moves() {}\n"),
    ("chapters/02-b/src/there.rs", "fn moves() {}\n"),
    ("chapters/01-a/src/gone.rs", "fn goes() {}\n"),
    ("chapters/01-a/src/main.rs", "fn old() {}\n"),
    ("chapters/02-b/src/same.rs", "fn same() {}\n"),
    ("chapters/02-b/src/main.rs", "fn inside() {}\nfn out() {}\n"),
    ("chapters/03a-c/src/same.rs", "fn same() {}\n"),
    ("chapters/03a-c/exercises/3a.1-x/overlay.toml", OVERLAY),
    ("chapters/02-b/exercises/2.1-x/overlay.toml", OVERLAY),
    ("chapters/02-b/exercises/2.1-x/task.md", "Write the loop."),
    ("chapters/02-b/exercises/2.1-x/exercise.toml", EXERCISE),
];

fn checkout(page: &str) -> TempDir {
    let folder = TempDir::with_prefix("a book ").unwrap();
    FILES.iter().for_each(|(file, text)| write(&folder, file, text));
    write(&folder, "book/src/page.md", page);
    folder
}

fn write(folder: &TempDir, file: &str, text: &str) {
    let path = folder.path().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Builds the book, and returns the HTML of its first page, or the complaint.
fn built(folder: &TempDir) -> Result<String, String> {
    build(&folder.path().join("book")).map_err(|error| format!("{error:#}"))?;
    Ok(fs::read_to_string(folder.path().join("book/book/index.html")).unwrap())
}

/// The page's own part of the HTML that it becomes.
fn rendered(page: &str) -> String {
    let html = built(&checkout(page)).unwrap();
    html[html.find("<main>").unwrap()..html.find("</main>").unwrap()].to_owned()
}

/// Builds one page from all the cases, and expects each to draw its own complaint.
#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    let page: Vec<&str> = cases.iter().map(|(text, _)| *text).collect();
    let error = built(&checkout(&page.join("\n\n"))).unwrap_err();
    for (text, complaint) in cases {
        assert!(error.contains(complaint), "{text} drew: {error}");
    }
}

#[test]
fn a_listing_shows_its_path_and_only_its_item() {
    let html = rendered("{{#listing chapters/02-b/src/main.rs 'fn inside'}}");
    assert!(html.contains("<figcaption>chapters/02-b/src/main.rs</figcaption>"));
    assert!(html.contains("fn inside") && !html.contains("fn out"));
}

#[test]
fn a_diff_leaves_out_carried_files() {
    let html = rendered("{{#diff 2}}");
    assert!(html.contains("-fn old") && html.contains("+fn out") && !html.contains("same"));
    for text in ["+nix = ", "Only moved: <code>src/there.rs", "01-a/src/gone.rs"] {
        assert!(html.contains(text), "{text} is not in {html}");
    }
}

#[test]
fn the_map_wants_a_page_that_teaches_each_file() {
    let folder = checkout("{{#map 2}}");
    let write = |file: &str, text: &str| write(&folder, file, text);
    write("book/src/SUMMARY.md", "[Page](page.md)\n[A](01-a.md)\n[B](02-b.md)\n");
    write("book/src/01-a.md", "{{#listing chapters/01-a/src/same.rs}}\n\nAnd `here.rs`.");
    write("book/src/02-b.md", "It has `same.rs` too, but did not write it.");
    let error = built(&folder).unwrap_err();
    assert!(error.contains("main.rs") && !error.contains("there.rs"), "{error}");

    write("book/src/02-b.md", "{{#diff 2 src/main.rs}}\n\n`same.rs`");
    let html = built(&folder).unwrap();
    let row = |name| html.split("<tr>").find(|row| row.contains(name)).unwrap();
    assert!(row("there.rs").contains("01-a.html#") && !row("same.rs").contains("02-b.html"));
}

/// Builds a book in which this is the page of chapter 3, whose exercise is to write `a` and `b`.
/// Its step wrote `b`, and it changed `a`.
fn offered(parts: &[&str]) -> Result<String, String> {
    let folder = checkout("Text.");
    let page = parts.iter().map(|part| format!("{{{{#{part}}}}}\n\n")).collect::<String>();
    let b = "fn b() {\n    shared();\n}\nfn other() {\n    shared();\n}\n";
    let overlay = OVERLAY.to_owned()
        + "edit = [{ file = 'src/a.rs', find = 'secret()', with = '' },
                   { file = 'src/b.rs', body_of = 'fn b(', with = '' }]";
    fs::remove_dir_all(folder.path().join("chapters/03a-c")).unwrap();
    for (file, text) in [
        ("book/src/SUMMARY.md", "[C](03-c.md)"),
        ("book/src/03-c.md", &(page + "{{#exercises 3}}")),
        ("chapters/03-c/Cargo.toml", "package.name = 'ch03-c'"),
        ("chapters/03-c/src/a.rs", "fn a() {\n    secret();\n}\n"),
        ("chapters/03-c/src/b.rs", b),
        ("chapters/03-c/steps/03a-s/Cargo.toml", "package.name = 'ch03a-s'"),
        ("chapters/03-c/steps/03a-s/src/a.rs", "fn a() {\n}\n"),
        ("chapters/03-c/steps/03a-s/src/b.rs", b),
        ("chapters/03-c/exercises/3.1-x/task.md", "Write them."),
        ("chapters/03-c/exercises/3.1-x/exercise.toml", EXERCISE),
        ("chapters/03-c/exercises/3.1-x/overlay.toml", &overlay),
    ] {
        write(&folder, file, text);
    }
    built(&folder)
}

#[test]
fn an_offer_must_come_before_every_part_of_its_answer() {
    for answer in [
        "listing chapters/03-c/src/a.rs",
        "listing chapters/03-c/src/b.rs 'fn b'",
        "listing chapters/03-c/steps/03a-s/src/b.rs",
        "diff 3 src/a.rs",
        "diff 3",
    ] {
        offered(&["listing chapters/03-c/src/b.rs 'fn other'", "offer 3", answer]).unwrap();
        for page in [&[answer, "offer 3"][..], &[answer]] {
            let error = offered(page).unwrap_err();
            assert!(error.contains("`{{#offer 3}}` must come before"), "{page:?} drew: {error}");
        }
    }
}

#[test]
fn an_exercise_must_be_whole_and_its_hints_are_checked() {
    let folder = checkout("{{#exercises 2}}");
    let error = || built(&folder).unwrap_err();
    let manifest = EXERCISE.replace("[]", "['[a](gone.html)']");
    write(&folder, "chapters/02-b/exercises/2.1-x/exercise.toml", &manifest);
    assert!(error().contains("gone.html is not a file in the book"));
    write(&folder, "chapters/02-b/exercises/2.2-y/task.md", "It has no manifest.");
    assert!(error().contains("2.2-y/exercise.toml"));
}

#[test]
fn exercises_figures_and_transcripts_come_from_their_files() {
    let html = rendered(
        "{{#exercises 2}}\n\n{{#figure good 'A *b*'}}\n\n{{#transcript run}}\n\n\
         [a](#exercise-2-1) [b](other.md#far-away) [c](https://go.dev/)",
    );
    for text in
        ["Write the loop.", "<rect", "a&lt;b", ">1,000<", "<em>b", "&lt;waited&gt;", "*twice*"]
    {
        assert!(html.contains(text), "{text} is not in {html}");
    }
}

#[test]
fn a_step_has_exercises_too() {
    let html = rendered("{{#exercises 3A}}");
    assert!(html.contains("Take a step.") && html.contains("exercise start 3a.1"), "{html}");
}

#[test]
fn a_player_carries_its_events_and_nothing_derived() {
    let html = rendered("{{#player whole 'Caption'}}");
    assert!(html.contains("it&#39;s") && !html.contains("slice"), "{html}");
}

#[test]
fn whatever_a_directive_names_must_exist() {
    assert_refused(&[
        ("{{#listing gone.rs}}", "book/src/page.md:1: cannot read gone.rs"),
        ("{{#include lost.rs}}", "book/src/page.md:3: cannot read lost.rs"),
        ("{{#listing chapters/02-b/src/main.rs //!}}", "no `//!` comment"),
        ("{{#diff 2 src/same.rs}}", "chapter 2 does not change src/same.rs"),
        ("{{#listing chapters/02-b/src/main.rs 'fn old'}}", "`fn old` must be on exactly one"),
        ("{{#figure gone 'Caption'}}", "cannot read figures/gone.fig"),
        ("{{#transcript gone}}", "cannot read transcripts/gone.txt"),
        ("{{#transcript blank}}", "blank has no output"),
        ("{{#offer 1}}", "this chapter has no first exercise"),
        ("{{#player gone 'Caption'}}", "cannot read traces/gone.json"),
        ("{{#player cut 'Caption'}}", "cut.json is incomplete"),
        ("{{#diff 3}}", "no chapter 3"),
        ("{{#lisitng a.rs}}", "is not a directive"),
    ]);
}

#[test]
fn code_and_output_may_not_be_typed_in() {
    assert_refused(&[
        ("```rust\nf()\n```", "Rust typed"),
        ("```console\n$ a\n```", "output typed"),
    ]);
    assert!(rendered("```rust,sketch\nimagined()\n```").contains("imagined()"));
}

#[test]
fn dead_links_and_fragments_are_refused() {
    assert_refused(&[
        ("[a](gone.md)", "gone.html is not a file in the book"),
        ("[a](../book.toml)", "../book.toml is not a file in the book"),
        ("[a](other.md#near)", "other.html#near names a fragment"),
        ("[a](#here)", ": #here names a fragment"),
    ]);
}

#[test]
fn pictures_must_exist_and_have_alt_text() {
    assert_refused(&[
        ("![A box](gone.png)", "gone.png is not a file"),
        ("![](data:,x)", "data:,x has no alt text"),
        ("<figure><svg></svg></figure>", "a figure has no alt text"),
    ]);
}

#[test]
fn a_figure_must_be_described_and_well_formed() {
    assert_refused(&[
        ("{{#figure mute 'Caption'}}", "mute.fig has no `alt` line"),
        ("{{#figure wide 'Caption'}}", "wide.fig:1: the shape reaches 490"),
        ("{{#figure pink 'Caption'}}", "pink.fig:2: `pink` is not a style"),
        ("{{#figure round 'Caption'}}", "`circle 0,0` is not a shape"),
    ]);
}

/// Records one transcript, and returns the outcome and what its file then holds.
fn recorded(script: &str) -> (anyhow::Result<()>, String) {
    let folder = checkout("Text.");
    let file = folder.path().join("book/transcripts/new.txt");
    fs::write(&file, script).unwrap();
    (record::record(&folder.path().join("book"), &["ne"]), fs::read_to_string(file).unwrap())
}

#[test]
fn recording_replaces_the_output_and_stops_the_server() {
    let server = "& sh -c 'echo listening on it; exec sleep 1000'\n";
    let (outcome, text) = recorded(&format!("{server}stale\n$ echo a; echo b >&2\nstale\n"));
    outcome.unwrap();
    assert_eq!(text, format!("{server}listening on it\n$ echo a; echo b >&2\na\nb\n"));
}

#[test]
fn a_recording_that_goes_wrong_changes_nothing() {
    for (script, complaint) in [
        ("$ false\nold\n", "ended with exit status: 1"),
        ("& echo port in use\n$ true\nold\n", "ended without listening:\nport in use"),
        ("$ echo '$ date'\nold\n", "looks like a command"),
        ("old\n", "must start with a command"),
    ] {
        let (outcome, text) = recorded(script);
        assert!(outcome.unwrap_err().to_string().contains(complaint), "{script}");
        assert_eq!(text, script);
    }
    assert!(record::record(&checkout("Text.").path().join("book"), &["typo"]).is_err());
}

#[test]
fn nothing_may_load_from_the_network() {
    assert_refused(&[
        ("![A box](https://example.invalid/a.png)", "a.png would be loaded"),
        ("<script src=\"//example.invalid/b.js\"></script>", "b.js would be loaded"),
        ("<link rel=\"stylesheet\" href=\"HTTP://example.invalid/c\">", "/c would be loaded"),
        ("<style>@import 'https://example.invalid/d';</style>", "/d would be loaded"),
        ("<p style=\"background: url(https://example.invalid/e)\">e</p>", "/e would be loaded"),
    ]);
    let folder = checkout("Text.");
    write(&folder, "book/src/a.css", "a { b: url('//example.invalid/f') }");
    let error = built(&folder).unwrap_err();
    assert!(error.contains("a.css: //example.invalid/f would be loaded"), "{error}");
}

#[test]
fn commands_are_collected_from_spans_blocks_and_transcripts() {
    let page = "`cargo lab\nrun 9`\n\n```sh\nls\ncargo run \\\n-p a\n```\n\n{{#transcript run}}";
    let commands = build(&checkout(page).path().join("book")).unwrap();
    let on_page = commands.iter().filter(|command| command.page == "page.html");
    let lines: Vec<&str> = on_page.map(|command| command.line.as_str()).collect();
    assert_eq!(lines, ["cargo lab run 9", "cargo run  -p a", "cargo lab try 1 second"]);
}

#[test]
fn only_files_inside_the_site_are_served() {
    let folder = checkout("Text.");
    let site = folder.path().join("book/src").canonicalize().unwrap();
    assert_eq!(serve::file_for(&site, "/p%61ge.md?search=a"), Some(site.join("page.md")));
    assert_eq!(serve::file_for(&site, "/"), Some(site.join("index.html")));
    assert_eq!(serve::file_for(&site, "/../book.toml"), None);
}

#[test]
fn what_is_cited_of_go_must_be_there() {
    let page = "{{#go runtime/a.go:2 goPark}} {{#go runtime/a.go:1 goPark}} `goPark` `goFish` \
                `runtime/a.go` `runtime/b.go`";
    assert!(rendered(page).contains("/go1.26.3/src/runtime/a.go#L2\"><code>goPark</code>"));
    let folder = checkout(page);
    let go = folder.path().join("go");
    write(&folder, "go/src/runtime/a.go", "// goFish\nfunc goPark()\n");
    let check = |version| {
        write(&folder, "go/VERSION", version);
        crate::go::check(&folder.path().join("book"), &go).unwrap_err().to_string()
    };
    assert!(check("go1.25.0\n").contains("is not go1.26.3"));
    let error = check("go1.26.3\ntime\n");
    let problems = Vec::from_iter(error.lines().filter_map(|it| Some(it.split_once(".md: ")?.1)));
    assert_eq!(
        problems,
        [
            "`goPark` is not at runtime/a.go:1",
            "Go has no runtime/b.go",
            "`goFish` is not in Go's source, or ours"
        ]
    );
}
