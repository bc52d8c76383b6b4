//! Checks on a page as its author typed it.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Finds code and output that were typed into the page, where nothing would keep them true.
/// Each problem comes with its offset in the page.
pub fn problems(markdown: &str) -> Vec<(usize, String)> {
    let blocks = Parser::new(markdown).into_offset_iter().filter_map(|(event, range)| {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { return None };
        let tags: Vec<&str> = info.split([',', ' ']).collect();
        let problem = match tags[0] {
            "rust" | "rs" if !tags.contains(&"sketch") => {
                "Rust typed into the page; use `#listing`, or mark the block `rust,sketch`"
            }
            "console" => "output typed into the page; use `#transcript`",
            _ => return None,
        };
        Some((range.start, problem.to_owned()))
    });
    blocks.collect()
}
