//! The book in one language. A folder in book/po is all that makes another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;
use serde_json::json;

use crate::text::{names_in, read};
use crate::translation::Translation;

/// The file for what belongs to no one page: the title, the sidebar and the scripts' words.
pub const COMMON: &str = "common";

#[derive(Clone)]
pub struct Edition {
    book: PathBuf,
    /// Such as `zh-CN`, which also names its folder in the site. English has none.
    pub language: Option<String>,
    /// Whether it is built without the others, and so must not link to them.
    is_alone: bool,
}

impl Edition {
    /// All that the `mdbook` program can build.
    pub fn english_alone(book: &Path) -> Edition {
        Edition { book: book.into(), language: None, is_alone: true }
    }

    /// English comes first, since building it empties the folder that holds the others.
    pub fn all(book: &Path) -> Result<Vec<Edition>> {
        let languages = names_in(&book.join("po"))?.into_iter();
        let languages = languages.filter(|name| book.join("po").join(name).is_dir());
        let edition = |language| Edition { book: book.into(), language, is_alone: false };
        Ok([None].into_iter().chain(languages.map(Some)).map(edition).collect())
    }

    /// `name` is a page's, without its `.md`, or [`COMMON`].
    pub fn translation(&self, name: &str) -> Result<Translation> {
        match &self.language {
            Some(language) => {
                Translation::read(&self.book.join(format!("po/{language}/{name}.po")))
            }
            None => Ok(Translation::default()),
        }
    }

    /// Call this once all of a translation's messages have been looked up. The English edition makes
    /// the template, and the others say what is waiting. Returns the faults.
    pub fn finish(&self, name: &str, translation: &Translation) -> Result<Vec<String>> {
        let Some(language) = &self.language else {
            translation.write_template(&self.book.join(format!("templates/{name}.pot")))?;
            return Ok(Vec::new());
        };
        let (file, waiting) = (format!("book/po/{language}/{name}.po"), translation.waiting());
        if waiting > 0 {
            eprintln!("{file}: {waiting} waiting to be translated, and shown in English");
        }
        Ok(translation.faults().iter().map(|fault| format!("{file}: {fault}")).collect())
    }

    /// What book/player/say.js wants to know: the scripts' words, and where the editions are.
    pub fn script(&self, common: &Translation) -> Result<String> {
        // Prettier may give a long string a line of its own.
        let calls = Regex::new(r#"\bsay\(\s*("(?:[^"\\]|\\.)*")"#)?;
        let mut words = BTreeMap::new();
        for name in names_in(&self.book.join("player"))?.iter().filter(|it| it.ends_with(".js")) {
            let source = read(&self.book, &format!("player/{name}"))?;
            for (_, [literal]) in calls.captures_iter(&source).map(|call| call.extract()) {
                let english: String = serde_json::from_str(literal)?;
                let translated = common.words(&english, &format!("Said by book/player/{name}."));
                words.extend((translated != english).then_some((english, translated)));
            }
        }

        let mut others = Vec::new();
        let editions = if self.is_alone { Vec::new() } else { Edition::all(&self.book)? };
        for edition in editions.iter().filter(|it| it.language != self.language) {
            let up = if self.language.is_some() { "../" } else { "" };
            let down = edition.language.as_ref().map_or(String::new(), |it| format!("{it}/"));
            others.push(json!({
                "name": own_name(&edition.translation(COMMON)?),
                "language": edition.language.as_deref().unwrap_or("en"),
                "folder": format!("{up}{down}"),
            }));
        }
        // Only so that it is in the template.
        own_name(common);
        // Nothing in a translation may end the script.
        let data = json!({ "words": words, "others": others }).to_string().replace('<', "\\u003c");
        Ok(format!("<script type=\"application/json\" class=\"edition\">{data}</script>\n"))
    }

    /// Adds the line that says what the reader of a translated edition is looking at.
    pub fn with_notice(&self, page: String, is_translated: bool, common: &Translation) -> String {
        let foot = common.words(
            "This is a translation. To correct it, edit this page's file in `book/po`, and send a \
             pull request.",
            "Closes each translated page. Say here who or what translated it.",
        );
        let head = common.words(
            "This page has not been translated, so here it is in English.",
            "Stands under the title of each page that has no file.",
        );
        let Some(language) = &self.language else { return page };
        let notice = |class, text| {
            format!(
                "\n\n<aside class=\"notice {class}\" lang=\"{language}\">\n\n{text}\n\n</aside>\n\n"
            )
        };
        if is_translated {
            return page + &notice("translated", foot);
        }
        let (title, rest) = page.split_once('\n').unwrap_or((&page, ""));
        format!("{title}{}{rest}", notice("untranslated", head))
    }
}

fn own_name(common: &Translation) -> String {
    common.words("English", "Give the name of your own language, as its readers write it.")
}
