//! Which file of the older chapter each file of the newer one grew from.

use std::ffi::OsStr;
use std::path::PathBuf;

use similar::TextDiff;

pub struct Source {
    /// Relative to the checkout.
    pub path: PathBuf,
    /// Relative to its `src/`.
    pub name: PathBuf,
    pub text: String,
}

pub struct Pair {
    pub old: Option<Source>,
    pub new: Source,
}

impl Source {
    /// `poller` for `poller.rs`, `platform/poller.rs` and `poller/mod.rs` alike.
    fn module(&self) -> Option<&OsStr> {
        match self.name.file_stem() {
            Some(stem) if stem == "mod" => self.name.parent()?.file_name(),
            stem => stem,
        }
    }
}

impl Pair {
    pub fn old_text(&self) -> &str {
        self.old.as_ref().map_or("", |old| &old.text)
    }
}

/// Returns every new file with its ancestor, and the old files that have no descendant.
///
/// A file pairs with one of the same module name. Where there are several, the same place wins,
/// and after that the closest text.
pub fn pair(old: Vec<Source>, new: Vec<Source>) -> (Vec<Pair>, Vec<Source>) {
    let mut candidates = Vec::new();
    for (new_index, new) in new.iter().enumerate() {
        for (old_index, old) in old.iter().enumerate().filter(|it| it.1.module() == new.module()) {
            let likeness = TextDiff::from_lines(&old.text, &new.text).ratio();
            let same_place = f32::from(old.name == new.name);
            candidates.push((2.0 * same_place + likeness, old_index, new_index));
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut old: Vec<_> = old.into_iter().map(Some).collect();
    let mut pairs: Vec<_> = new.into_iter().map(|new| Pair { old: None, new }).collect();
    for (_, old_index, new_index) in candidates {
        if pairs[new_index].old.is_none() {
            pairs[new_index].old = old[old_index].take();
        }
    }
    (pairs, old.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources(files: &[(&str, &str)]) -> Vec<Source> {
        let source = |&(name, text): &(&str, &str)| Source {
            path: name.into(),
            name: name.into(),
            text: text.to_owned(),
        };
        files.iter().map(source).collect()
    }

    fn ancestors(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<Option<String>> {
        let (pairs, _) = pair(sources(old), sources(new));
        pairs.into_iter().map(|pair| Some(pair.old?.name.display().to_string())).collect()
    }

    #[test]
    fn the_same_place_beats_the_same_text() {
        let found = ancestors(&[("net.rs", "a\n")], &[("x/net.rs", "a\n"), ("net.rs", "b\n")]);
        assert_eq!(found, [None, Some("net.rs".into())]);
    }

    #[test]
    fn among_moved_files_the_closest_text_wins() {
        let found = ancestors(&[("a.rs", "1\n2\n")], &[("x/a.rs", "9\n"), ("y/a.rs", "1\n3\n")]);
        assert_eq!(found, [None, Some("a.rs".into())]);
    }

    #[test]
    fn a_mod_file_goes_by_its_folder() {
        let found = ancestors(&[("net.rs", ""), ("x/mod.rs", "")], &[("net/mod.rs", "")]);
        assert_eq!(found, [Some("net.rs".into())]);
    }
}
