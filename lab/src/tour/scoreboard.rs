//! The tour as text: a table, and a key to it.

use std::collections::HashSet;

use console::{Alignment, pad_str, style};

use super::steps::Step;
use super::{Row, Tour};
use crate::experiment::{ALL, Experiment, Outcome};

const PAGE: usize = 100;
/// Room for ` 5 level-triggered`.
const LABEL: usize = 18;

/// All that comes after the last row.
pub fn key(tour: &Tour) -> String {
    let mut lines = vec![String::new()];
    lines.push("* marks a wall. `cargo lab try CHAPTER EXPERIMENT` explains any cell.".into());
    lines.push(String::new());
    lines.extend(ALL.iter().map(|it| hanging(&format!("{:13}", it.name), it.figure)));
    lines.push(String::new());
    lines.extend(notes(tour));
    lines.extend(steps(&tour.steps));
    lines.extend(tour.skipped.iter().map(|it| hanging("Skipped ", it)));

    let Tour { os, arch, cores, seconds, limits, .. } = tour;
    let model = if tour.kqueue_model { " over the kqueue model" } else { "" };
    lines.push(format!(
        "Measured in {seconds:.0} s on {os} {arch}{model}. Cores: {cores}. Crowd: {} clients.",
        limits.connections
    ));
    lines.join("\n")
}

/// The right edge of each column. Fourteen of them fill the page exactly, so the first one's
/// heading hangs over the labels, and a name with a hyphen takes two lines.
fn edges() -> impl Iterator<Item = (&'static Experiment, usize)> {
    ALL.iter().scan(LABEL, |edge, experiment| {
        *edge += if *edge == LABEL { 4 } else { 1 + name_lines(experiment).1.len().max(4) };
        Some((experiment, *edge))
    })
}

fn name_lines(experiment: &Experiment) -> (&'static str, &'static str) {
    experiment.name.split_at(experiment.name.find('-').map_or(0, |hyphen| hyphen + 1))
}

/// Sets each cell flush with its column's right edge.
fn line(label: &str, cell: impl Fn(&Experiment) -> String) -> String {
    let mut line = label.to_owned();
    for (experiment, edge) in edges() {
        let cell = cell(experiment);
        let used = console::measure_text_width(&line) + console::measure_text_width(&cell);
        line += &" ".repeat(edge.saturating_sub(used));
        line += &cell;
    }
    line.trim_end().to_owned()
}

pub fn headings() -> String {
    [
        style(line("", |it| name_lines(it).0.into())).bold().to_string(),
        style(line("chapter", |it| name_lines(it).1.into())).bold().to_string(),
        line("", |it| it.unit.into()),
        "-".repeat(PAGE),
    ]
    .join("\n")
}

pub fn row(row: &Row) -> String {
    line(&format!("{:.LABEL$}", row.label()), |it| cell(&row.results[it.name]))
}

/// The second table: a line for each step, with the figure of the chapter before it and its own.
fn steps(steps: &[Step]) -> Vec<String> {
    let label = |step: &Step| format!("{} {}", step.id, step.name);
    let Some(labels) = steps.iter().map(|step| label(step).len()).max() else { return Vec::new() };
    let names = steps.iter().map(|step| step.experiment.len()).fold("experiment".len(), usize::max);
    let columns = |label: &str, name: &str, before: &str, after: &str| {
        let right = |cell, width| pad_str(cell, width, Alignment::Right, None);
        format!("{label:labels$} {name:names$} {} {}  ", right(before, 6), right(after, 5))
    };
    let heading = columns("step", "experiment", "before", "after") + "figure";
    let mut lines = vec![style(heading).bold().to_string(), "-".repeat(PAGE)];
    let mut notes = Vec::new();
    for step @ Step { id, experiment, figure, previous, before, after, .. } in steps {
        let columns = columns(&label(step), experiment, &cell(before), &cell(after));
        lines.push(hanging(&columns, figure));
        for (id, outcome) in [(previous, before), (id, after)] {
            let note = |reason| hanging(&sign(outcome), &format!("{experiment} in {id}: {reason}"));
            notes.extend(outcome.reason().map(note));
        }
    }
    lines.into_iter().chain(notes).chain([String::new()]).collect()
}

/// A cell, at the head of its note.
fn sign(outcome: &Outcome) -> String {
    pad_str(&cell(outcome), 4, Alignment::Left, None).into()
}

fn cell(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Measured(it) if it.wall => style(format!("*{}", it.cell)).red().to_string(),
        Outcome::Measured(it) => style(&it.cell).green().to_string(),
        Outcome::NotApplicable { .. } => style("n/a").dim().to_string(),
        Outcome::Absent { .. } => style("-").dim().to_string(),
        Outcome::Failed { .. } => style("ERR").red().reverse().to_string(),
    }
}

/// Why each cell without a figure has none. Cells with the same reason share a line.
fn notes(tour: &Tour) -> Vec<String> {
    let (mut notes, mut explained) = (Vec::new(), HashSet::new());
    for outcome in tour.rows().flat_map(|row| ALL.iter().map(|it| &row.results[it.name])) {
        if let Some(reason) = outcome.reason()
            && explained.insert(reason)
        {
            notes.push(hanging(&sign(outcome), &format!("{}: {reason}", cells_with(tour, reason))));
        }
    }
    if !notes.is_empty() {
        notes.push(String::new());
    }
    notes
}

/// Such as `switch, many in 1-6, Go`.
fn cells_with(tour: &Tour, reason: &str) -> String {
    let has_it = |row: &Row, name: &str| row.results[name].reason() == Some(reason);
    let rows = Vec::from_iter(tour.rows().filter(|row| ALL.iter().any(|it| has_it(row, it.name))));
    let mut experiments = Vec::from_iter(ALL.iter().map(|it| it.name));
    experiments.retain(|name| rows.iter().any(|row| has_it(row, name)));

    let numbers = Vec::from_iter(rows.iter().filter_map(|row| row.number));
    let others = rows.iter().filter(|row| row.number.is_none());
    let others = others.map(|row| row.id.as_ref().unwrap_or(&row.name).clone());
    let rows = Vec::from_iter(ranges(&numbers).chain(others));
    format!("{} in {}", experiments.join(", "), rows.join(", "))
}

/// `1-4` and `7`
fn ranges(numbers: &[u32]) -> impl Iterator<Item = String> {
    numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    })
}

fn hanging(heading: &str, text: &str) -> String {
    crate::output::hanging(heading, text, PAGE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::{Limits, Reading};

    fn board(numbers: &[u32], outcome: impl Fn(&Experiment) -> Outcome) -> String {
        let row = |&number| Row {
            id: Some(format!("{number}")),
            number: Some(number),
            name: "level-triggered".into(),
            results: ALL.iter().map(|it| (it.name, outcome(it))).collect(),
        };
        let tour = Tour {
            os: "freebsd",
            arch: "aarch64",
            cores: 128,
            kqueue_model: true,
            limits: Limits { connections: 25_000, gs: 0, memory: 0 },
            seconds: 1000.0,
            chapters: numbers.iter().map(row).collect(),
            steps: vec![Step {
                id: "16c".into(),
                name: "sharing-a-socket".into(),
                experiment: "two-readers",
                figure: "whether two tasks can read from one socket at once, without a panic in either",
                previous: "16b".into(),
                before: outcome(&ALL[1]),
                after: outcome(&ALL[0]),
            }],
            others: vec![],
            skipped: vec![],
        };
        let lines = [headings()].into_iter().chain(tour.rows().map(super::row)).chain([key(&tour)]);
        console::strip_ansi_codes(&Vec::from_iter(lines).join("\n")).into()
    }

    #[test]
    fn the_widest_figures_fit_the_page_and_walls_show_without_colour() {
        let board = board(&[5], |it| match it.name {
            "second" => Outcome::Measured(Reading::reply(false, String::new())),
            _ => Outcome::Measured(Reading::count(9999.0, true, String::new())),
        });
        assert_eq!(board.lines().map(|line| line.chars().count()).max(), Some(PAGE));
        assert_eq!(board.matches("*9999").count(), ALL.len());
        assert!(
            board.contains("\n16c sharing-a-socket two-readers  *9999   *no  whether"),
            "{board}"
        );
    }

    #[test]
    fn the_books_scoreboard_has_todays_columns() {
        let recorded = include_str!("../../../book/transcripts/00-tour.txt").replace("\r\n", "\n");
        assert!(recorded.contains(&*console::strip_ansi_codes(&headings())));
    }

    #[test]
    fn every_cell_without_a_figure_has_its_reason() {
        let board = board(&[1, 2, 3, 7], |it| match it.name {
            "crowd" => Outcome::Absent { reason: "no count".into() },
            "hop" => Outcome::Failed { reason: "reset".into() },
            "switch" | "many" => Outcome::NotApplicable { reason: "no tasks".into() },
            _ => Outcome::Measured(Reading::count(1.0, false, String::new())),
        });
        assert!(board.contains("\n-   crowd in 1-3, 7: no count\n"), "{board}");
        assert!(board.contains("\n-   two-readers in 16b: no count\n"), "{board}");
        assert!(board.contains("\nERR hop in 1-3, 7: reset\n"), "{board}");
        assert!(board.contains("\nn/a switch, many in 1-3, 7: no tasks\n"), "{board}");
    }
}
