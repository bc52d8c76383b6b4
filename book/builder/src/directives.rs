//! Expands each `{{#name arguments}}` in a page. docs/book.md lists them for authors.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use catalogue::{Catalogue, Chapter};
use mdbook_preprocessor::book::Book;
use mdbook_preprocessor::{Preprocessor, PreprocessorContext};
use regex::{Captures, Regex};

use crate::text::{read, report};
use crate::{diff, exercise, figure, go, listing, map, offer, player, prose, transcript};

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
        let catalogue = &Catalogue::read(checkout)?;
        let mut problems = Vec::new();
        book.for_each_chapter_mut(|chapter| {
            let Some(path) = &chapter.source_path else { return };
            let page = Page { catalogue, book: &folder };
            match map::with_anchors(catalogue, path, &chapter.content) {
                Ok(text) => chapter.content = text,
                Err(error) => problems.push(format!("book/src/{}: {error:#}", path.display())),
            }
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
        report(&problems)?;

        let whole: String = book.chapters().map(|page| page.content.as_str()).collect();
        for chapter in catalogue.chapters() {
            if let Err(error) = offer::check(catalogue, chapter, &whole) {
                problems.push(format!("exercise {}.1: {error:#}", chapter.id));
            }
        }
        report(&problems)?;
        Ok(book)
    }
}

struct Page<'a> {
    catalogue: &'a Catalogue,
    book: &'a Path,
}

impl Page<'_> {
    fn chapter(&self, id: &str) -> Result<&Chapter> {
        self.catalogue.lookup(id).ok().with_context(|| format!("there is no chapter {id}"))
    }

    fn expand(&self, name: &str, arguments: &str) -> Result<String> {
        let words = shlex::split(arguments).context("a quotation mark is not closed")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (name, words.as_slice()) {
            ("listing", [file, parts @ ..]) => listing::listing(self.catalogue.root(), file, parts),
            ("figure", [name, caption]) => figure::inline(self.book, name, caption),
            ("player", [name, caption]) => player::inline(self.book, name, caption),
            ("race", [name]) => player::race(self.book, name),
            ("transcript", [name]) => transcript::html(self.book, name),
            ("go", [place, words]) => go::link(place, words),
            ("offer", [number]) => offer::html(self.chapter(number)?),
            ("exercises", [number]) => {
                exercise::section(self.catalogue.root(), self.chapter(number)?)
            }
            ("stages", []) => exercise::stages(self.catalogue.root()),
            ("diff", [number]) => diff::folded(self.catalogue, self.chapter(number)?),
            ("diff", [number, file]) => diff::one_file(self.catalogue, self.chapter(number)?, file),
            ("map", [number]) => map::tables(self.catalogue, self.book, self.chapter(number)?),
            // For a page whose text lives elsewhere in the repository, such as under docs/.
            ("include", [file]) => read(self.catalogue.root(), file),
            _ => bail!("`#{name}{arguments}` is not a directive; docs/book.md lists them"),
        }
    }
}
