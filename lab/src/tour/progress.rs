//! What the tour shows while it works: each row once it is measured, and one line that says what
//! it is doing now.

use std::cell::Cell;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use harness::Chapter;
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

pub struct Progress {
    line: ProgressBar,
    /// If not, stdout is kept for JSON, and the rows go to stderr.
    prints_rows: bool,
    start: Instant,
    spent_building: Cell<Duration>,
}

impl Progress {
    pub fn new(prints_rows: bool) -> Progress {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("it is valid");
        let line = ProgressBar::new_spinner().with_style(style);
        Progress { line, prints_rows, start: Instant::now(), spent_building: Cell::default() }
    }

    pub fn show(&self, activity: String) {
        self.line.set_message(activity);
    }

    pub fn print(&self, row: &str) -> Result<()> {
        if self.prints_rows {
            self.line.suspend(|| writeln!(output::stdout(), "{row}"))?;
        } else {
            // Progress is not worth failing for.
            let _ = self.line.suspend(|| writeln!(io::stderr(), "{row}"));
        }
        Ok(())
    }

    /// Waits for a build, which must be quiet: cargo's lines would land in the middle of the table.
    pub fn building<T>(&self, chapters: &[&Chapter], build: impl FnOnce() -> T) -> T {
        let ids = Vec::from_iter(chapters.iter().map(|it| it.id.to_string()));
        self.show(format!("building {}", ids.join(" ")));
        self.line.enable_steady_tick(Duration::from_millis(100));
        let start = Instant::now();
        let built = build();
        self.spent_building.update(|so_far| so_far + start.elapsed());
        self.line.disable_steady_tick();
        built
    }

    /// Returns the time that went on measuring.
    pub fn finish(self) -> Duration {
        self.line.finish_and_clear();
        self.start.elapsed() - self.spent_building.get()
    }
}
