//! The results as tables, for a terminal or for the book.

use std::collections::BTreeSet;

use console::{Alignment, measure_text_width, pad_str};

use super::contender::Contender;
use super::ratio::{Ratio, Standing};
use super::results::{Cell, Results, Row};

/// The workloads in the README's table.
const HEADLINES: [&str; 7] = ["spawn", "channel", "naps", "echo", "tail", "spin", "parked"];

pub struct Table {
    title: &'static str,
    /// The first is the headings.
    lines: Vec<Vec<String>>,
    /// How many of the columns hold words. The rest hold figures.
    words: usize,
}

impl Table {
    /// The columns of words, and then those of figures.
    fn new(title: &'static str, words: &[&str], figures: &[impl ToString]) -> Table {
        let mut table = Table { title, lines: Vec::new(), words: words.len() };
        table.add(words, figures.iter().map(ToString::to_string));
        table
    }

    fn add(&mut self, words: &[&str], figures: impl IntoIterator<Item = String>) {
        self.lines.push(words.iter().map(|&word| word.to_owned()).chain(figures).collect());
    }

    pub fn markdown(&self) -> String {
        let rule = |column| if column < self.words { "---" } else { "--:" }.to_owned();
        let mut lines = self.lines.clone();
        lines.insert(1, (0..lines[0].len()).map(rule).collect());
        lines.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
    }
}

pub fn text(results: &Results) -> String {
    let render = |table: Table| {
        let width = |column: usize| {
            table.lines.iter().map(|line| measure_text_width(&line[column])).max().unwrap_or(0)
        };
        let line = |cells: &Vec<String>| {
            let pad = |(column, cell): (usize, &String)| {
                let side = if column < table.words { Alignment::Left } else { Alignment::Right };
                pad_str(&cell.replace('`', ""), width(column), side, None).into_owned()
            };
            cells.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let lines: Vec<_> = table.lines.iter().map(line).collect();
        format!("{}\n{}", console::style(table.title).bold(), lines.join("\n"))
    };
    let notes = notes(results).into_iter().map(|note| textwrap::fill(&note, 100));
    let tables = tables(results).chain([targets(results)]).filter(|it| it.lines.len() > 1);
    tables.map(render).chain(notes).collect::<Vec<_>>().join("\n\n")
}

pub fn markdown(results: &Results) -> String {
    let render = |table: Table| format!("### {}\n\n{}\n", table.title, table.markdown());
    let notes = notes(results).join("\n\n").replace('<', "&lt;");
    tables(results).map(render).collect::<String>() + &notes + "\n"
}

fn tables(results: &Results) -> impl Iterator<Item = Table> {
    [key(results), medians(results), ratios(results)].into_iter()
}

/// Three significant digits, or all the digits before the point.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

pub fn with_interval(ratio: Ratio) -> String {
    match ratio.interval.filter(|(low, high)| low != high) {
        Some((low, high)) => {
            format!("{} ({} to {})", figure(ratio.median), figure(low), figure(high))
        }
        None => figure(ratio.median),
    }
}

fn name(row: &Row) -> String {
    format!("`{}`", row.workload.name)
}

/// Those that ran, in the order of their columns.
fn contenders(results: &Results) -> Vec<Contender> {
    let cells = results.rows.iter().flat_map(Row::contenders);
    Vec::from_iter(BTreeSet::from_iter(cells.map(|cell| cell.contender)))
}

fn key(results: &Results) -> Table {
    let mut lines = vec![vec!["Workload".into(), "Figure".into()]];
    lines.extend(results.rows.iter().map(|row| vec![name(row), row.workload.title.into()]));
    lines.dedup();
    Table { title: "Workloads", lines, words: 2 }
}

fn medians(results: &Results) -> Table {
    let contenders = contenders(results);
    let mut table =
        Table::new("Medians (lower is better)", &["Workload", "Ps", "Unit"], &contenders);
    for row in &results.rows {
        let absent = |contender| if row.cell(contender).is_some() { "fails" } else { "-" };
        let medians = contenders.iter().map(|&it| row.median(it).map_or(absent(it).into(), figure));
        table.add(&[&name(row), &row.procs.to_string(), row.workload.unit], medians);
    }
    table
}

fn ratios(results: &Results) -> Table {
    let mut peers = contenders(results);
    peers.retain(|&it| it != Contender::Netpoller);
    let title = "Our figure over theirs, with its 95% interval";
    let mut table = Table::new(title, &["Workload", "Ps", "Rounds"], &peers);
    let describe = |ratio: Ratio| {
        let standing = match ratio.against(1.0) {
            Some(Standing::Ahead) => "ahead, ",
            Some(Standing::Tie) => "tie, ",
            Some(Standing::Behind) => "behind, ",
            None => "",
        };
        format!("{standing}{}", with_interval(ratio))
    };
    for row in &results.rows {
        let ratios = peers.iter().map(|&it| row.ratio(it).map_or("-".into(), describe));
        table.add(&[&name(row), &row.procs.to_string(), &row.rounds().to_string()], ratios);
    }
    table
}

pub fn targets(results: &Results) -> Table {
    let mut table =
        Table::new("Targets", &["Workload", "Ps", "Target: at most"], &["Measured", "Met"]);
    for row in &results.rows {
        for verdict in row.verdicts() {
            let target = format!("{} {}", verdict.at_most, verdict.of);
            let measured = Ratio { median: verdict.measured, interval: verdict.interval };
            let met = match verdict.met {
                Some(true) => "yes",
                Some(false) => "NO",
                None => "cannot tell",
            };
            let figures = [with_interval(measured), met.into()];
            table.add(&[&name(row), &row.procs.to_string(), &target], figures);
        }
    }
    table
}

pub fn headlines(results: &Results) -> Table {
    let contenders = [Contender::Netpoller, Contender::Go, Contender::Tokio];
    let mut table = Table::new("Headlines", &["Lower is better; one P"], &contenders);
    let is_headline = |row: &&Row| row.procs == 1 && HEADLINES.contains(&row.workload.name);
    for row in results.rows.iter().filter(is_headline) {
        let medians = contenders.iter().filter_map(|&it| row.median(it));
        let with_unit = |median| format!("{} {}", figure(median), row.workload.unit);
        table.add(&[row.workload.title], medians.map(with_unit));
    }
    table
}

fn notes(results: &Results) -> Vec<String> {
    let mut notes: Vec<_> = results.skipped.iter().map(|it| format!("Skipped {it}")).collect();
    for row in &results.rows {
        for Cell { contender, failure, .. } in &row.cells {
            let Some(failure) = failure else { continue };
            let (name, procs) = (name(row), row.procs);
            notes.push(format!("{contender} fails {name} on {procs} P: {failure}"));
        }
    }
    let Results { machine, seconds, .. } = results;
    let pinned = if machine.is_pinned { "pinned to cores" } else { "not pinned" };
    notes.push(format!(
        "Measured by `cargo lab bench` in {seconds:.0} s, {pinned}. {}, {} cores, {}. {}.",
        machine.cpu,
        machine.cores,
        machine.system,
        machine.versions.join(", ")
    ));
    notes.extend(results.quick.then(|| "This was --quick: the figures mean nothing.".into()));
    notes
}
