//! Expands each `{{#name arguments}}` in a page. docs/book.md lists them for authors.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use mdbook_preprocessor::book::Book;
use mdbook_preprocessor::{Preprocessor, PreprocessorContext};
use regex::{Captures, Regex};

use crate::{diff, exercise, figure, listing, player, prose, transcript};

static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{\s*#(\w+)(.*?)\}\}").unwrap());

pub struct Directives;

impl Preprocessor for Directives {
    fn name(&self) -> &str {
        "directives"
    }

    fn run(&self, context: &PreprocessorContext, mut book: Book) -> Result<Book> {
        let folder = context.root.canonicalize()?;
        let checkout = folder.parent().context("the book must be inside the repository")?;
        let mut problems = Vec::new();
        book.for_each_chapter_mut(|chapter| {
            let Some(path) = &chapter.source_path else { return };
            let page = Page { checkout, book: &folder };
            let mut found = prose::problems(&chapter.content);
            let expanded = DIRECTIVE.replace_all(&chapter.content, |call: &Captures| {
                page.expand(&call[1], &call[2]).unwrap_or_else(|error| {
                    found.push((call.get_match().start(), format!("{error:#}")));
                    String::new()
                })
            });
            for (offset, problem) in found {
                let line = chapter.content[..offset].matches('\n').count() + 1;
                problems.push(format!("book/src/{}:{line}: {problem}", path.display()));
            }
            chapter.content = expanded.into_owned();
        });
        crate::report(&problems)?;
        Ok(book)
    }
}

struct Page<'a> {
    checkout: &'a Path,
    book: &'a Path,
}

impl Page<'_> {
    fn expand(&self, name: &str, arguments: &str) -> Result<String> {
        let words = shlex::split(arguments).context("a quotation mark is not closed")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (name, words.as_slice()) {
            ("listing", [file, parts @ ..]) => listing::listing(self.checkout, file, parts),
            ("figure", [name, caption]) => figure::inline(self.book, name, caption),
            ("player", [name, caption]) => player::inline(self.book, name, caption),
            ("transcript", [name]) => transcript::html(self.book, name),
            ("offer", [number]) => exercise::offer(self.checkout, number.parse()?),
            ("exercises", [number]) => exercise::section(self.checkout, number.parse()?),
            ("diff", [number]) => diff::folded(self.checkout, number.parse()?),
            ("diff", [number, file]) => diff::one_file(self.checkout, number.parse()?, file),
            // For a page whose text lives elsewhere in the repository, such as under docs/.
            ("include", [file]) => read(self.checkout, file),
            _ => bail!("`#{name}{arguments}` is not a directive; docs/book.md lists them"),
        }
    }
}

pub fn read(folder: &Path, file: &str) -> Result<String> {
    fs::read_to_string(folder.join(file)).with_context(|| format!("cannot read {file}"))
}

pub fn chapter_folder(checkout: &Path, number: u32) -> Result<PathBuf> {
    let mut entries = fs::read_dir(checkout.join("chapters"))?.flatten();
    let prefix = format!("{number:02}-");
    let found = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
    found.map(|entry| entry.path()).with_context(|| format!("there is no chapter {number}"))
}

/// A code block. Its fence is longer than one that a doc comment inside it might hold.
pub fn fenced(language: &str, code: &str) -> String {
    format!("``````{language}\n{}\n``````\n", code.trim_end())
}
