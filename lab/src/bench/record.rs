//! The files that the book takes its figures from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::results::Results;
use super::{chart, tables};

pub fn write(results: &Results, book: &Path) -> Result<()> {
    let mut files = vec![
        ("bench/results.json".to_owned(), results.json()? + "\n"),
        ("bench/results.md".to_owned(), tables::markdown(results)),
    ];
    for rows in results.rows.chunk_by(|a, b| a.workload.name == b.workload.name) {
        files.push((format!("figures/bench-{}.fig", rows[0].workload.name), chart::draw(rows)));
    }
    for (name, text) in files {
        let path = book.join(name);
        fs::create_dir_all(path.parent().expect("it is in a folder"))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
