//! What the README, the introduction and the route say of the repository is so.

use std::path::Path;

use catalogue::{Catalogue, Stage, sources};

fn read(path: &str) -> String {
    sources::read(&Catalogue::find().unwrap().root().join(path)).unwrap()
}

#[test]
fn the_counts_are_the_repositorys() {
    let catalogue = Catalogue::find().unwrap();
    let (steps, chapters): (Vec<_>, Vec<_>) =
        catalogue.chapters().iter().partition(|it| it.is_step());
    let exercises =
        catalogue.chapters().iter().flat_map(|it| it.folder.join("exercises").read_dir());
    let counts = [
        ("chapters", chapters.len()),
        ("steps", steps.len()),
        ("exercises", exercises.flatten().count()),
        ("stages", Stage::read_all(catalogue.root()).unwrap().len()),
    ];
    for page in ["README.md", "book/src/introduction.md"] {
        let text = read(page);
        let words = Vec::from_iter(text.split_whitespace());
        for (things, count) in counts {
            let before_the_word = words.windows(2).filter(|pair| pair[1].starts_with(things));
            let said =
                Vec::from_iter(before_the_word.filter_map(|pair| pair[0].parse::<usize>().ok()));
            assert!(
                !said.is_empty() && said.iter().all(|it| *it == count),
                "{page} has {said:?} {things}, not {count}"
            );
        }
    }
}

#[test]
fn the_route_lists_every_folder_in_order_with_the_chapter_that_it_starts_from() {
    let (catalogue, route) = (Catalogue::find().unwrap(), read("chapters/README.md"));
    let rows = Vec::from_iter(route.lines().filter(|line| line.starts_with('|')).skip(2));
    assert_eq!(rows.len(), catalogue.chapters().len());
    for (row, chapter) in rows.into_iter().zip(catalogue.chapters()) {
        let cells = Vec::from_iter(row.split('|').map(str::trim));
        let folder = chapter
            .folder
            .strip_prefix(catalogue.root().join("chapters"))
            .map(Path::display)
            .unwrap();
        let previous = chapter.previous.map_or(String::new(), |id| id.to_string());
        let expected = [chapter.id.to_string(), format!("[`{folder}`]({folder})"), previous];
        assert_eq!([cells[2], cells[3], cells[5]], expected);
    }
}

#[test]
fn the_scoreboard_has_a_row_for_each_chapter_and_the_readme_shows_the_same_one() {
    let (catalogue, transcript) =
        (Catalogue::find().unwrap(), read("book/transcripts/00-tour.txt"));
    let table = Vec::from_iter(transcript.lines().skip(1).take_while(|line| !line.is_empty()));
    let rows = table.iter().skip_while(|line| !line.starts_with("---")).skip(1);
    let labels = rows.map(|row| Vec::from_iter(row.split_whitespace().take(2)).join(" "));
    let chapters = catalogue.chapters().iter().filter(|it| !it.is_step());
    assert_eq!(
        Vec::from_iter(labels),
        Vec::from_iter(chapters.map(|it| format!("{} {}", it.id, it.name)))
    );
    let block = format!("```text\n{}\n```", table.join("\n"));
    assert!(read("README.md").contains(&block), "the README should have:\n{block}");
}
