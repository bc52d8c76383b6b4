//! Other editions, in a language that the builder has never heard of.

use super::{built, checkout, fs, write};
use crate::translation::Translation;

const PAGE: &str = "# Title\n\nIt *parks*\nin `park`, [there](other.md).\n\nUnchanged.\n\n\
                    ```sh\nls # a comment\n```\n\n| `a \\| b` or so |\n|---|\n\n{{#figure good 'A box'}}";
const PARKS: &str = "It _parks_ in `park`, [there](other.md).";

fn catalog(messages: &[(&str, &str)]) -> String {
    let messages = messages.iter().map(|(id, text)| format!("\nmsgid {id:?}\nmsgstr {text:?}\n"));
    format!("msgid \"\"\nmsgstr \"Language: xx\\n\"\n{}", String::from_iter(messages))
}

/// Builds the book with this file for its page, and returns a way to read what was made.
fn translated(file: &str) -> Result<impl Fn(&str) -> String + use<>, String> {
    let folder = checkout(PAGE);
    write(&folder, "book/po/xx/page.po", file);
    write(&folder, "book/po/xx/common.po", &catalog(&[("English", "Xish"), ("Other", "别处")]));
    built(&folder)?;
    Ok(move |file: &str| fs::read_to_string(folder.path().join("book").join(file)).unwrap())
}

#[test]
fn a_folder_of_messages_makes_an_edition() {
    let file = catalog(&[
        ("Title", "标题"),
        (PARKS, "它在[那里](other.md)的\n`park` 里\n就*挂起*了。"),
        ("`a | b` or so", "大约 `a | b`"),
        ("A box", "方框"),
        ("`a<b`|c", "`a<b`|丙"),
    ]);
    let read = translated(&file.replace('\n', "\r\n")).unwrap();
    let page = read("book/xx/page.html");
    for text in [
        "<html lang=\"xx\"",
        "<h1 id=\"title\">",
        ">标题</a></h1>",
        "的 <code>park</code> 里就<em>挂起</em>了。",
        "<th>大约 <code>a | b</code></th>",
        "aria-label=\"方框\"",
        ">丙</text>",
        "<p>方框</p>",
        "<p>Unchanged.</p>",
    ] {
        assert!(page.contains(text), "{text} is not in {page}");
    }
    assert!(!page.contains("has not been translated"));
    assert!(read("book/xx/other.html").contains("has not been translated"));
    assert!(read("book/xx/toc.html").contains("别处"));
    assert!(read("book/page.html").contains("\"name\":\"Xish\""));

    let template = read("templates/page.pot");
    assert!(template.contains(PARKS) && !template.contains("a comment"), "{template}");
}

#[test]
fn what_is_stale_fuzzy_or_empty_is_shown_in_english_and_counted() {
    let file =
        catalog(&[("It _sleeps_.", "旧"), ("Title", "旧"), ("Unchanged.", ""), ("A box", "框")]);
    let file = file.replace("msgid \"Title\"", "#, fuzzy\nmsgid \"Title\"");
    let page = translated(&file).unwrap()("book/xx/page.html");
    assert!(page.contains("<em>parks</em>") && page.contains("Unchanged.") && !page.contains('旧'));

    let stored = tempfile::NamedTempFile::new().unwrap();
    fs::write(&stored, file).unwrap();
    let translation = Translation::read(stored.path()).unwrap();
    translation.markdown("# Title\n\nIt *parks*.\n\nUnchanged.\n\nA box\n\n`code`");
    assert_eq!(translation.waiting(), 3);
}

#[test]
fn a_translation_may_not_lose_or_break_what_is_not_prose() {
    for (text, complaint) in [
        ("在 `park` 里。", "the link to other.md is lost"),
        ("在 `prak` 里，[那里](other.md)。", "the code `park` is lost"),
        ("`park` [那里](other.md) [这里](page.md)", "the link to page.md is not in the English"),
        ("`park` [那里](other.md) <script>", "the tag <script> is not in the English"),
        ("`park` [那里](other.md) {{#diff 2}}", "there is a directive"),
        ("`park` [那里](other.md)就_挂起_了", "would be shown"),
        ("`park` [那里](other.md)**挂起。**然后", "would be shown"),
    ] {
        let error = translated(&catalog(&[(PARKS, text)])).err().expect(text);
        assert!(error.contains("book/po/xx/page.po: ") && error.contains(complaint), "{error}");
    }
}
