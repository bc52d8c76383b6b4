//! The questions at the end of a page.

use super::{built, checkout, write};

/// Builds a page whose third question is `last`, and returns its HTML or the complaint.
fn asked(last: &str) -> Result<String, String> {
    let folder = checkout("## The idea\n\n{{#questions}}");
    let plain = question("", &["says = 'zebra'\nright = true", "says = 'Yak'", "says = 'ant'"]);
    write(&folder, "book/questions/page.toml", &format!("{plain}{plain}{last}"));
    write(&folder, "book/transcripts/predict.txt", "$ cargo run\nb\na\n");
    built(&folder)
}

fn question(more: &str, choices: &[&str]) -> String {
    let choice =
        |it| format!("[[question.choice]]\n{it}\nbecause = 'Secret.'\nsee = '#the-idea'\n");
    let asks = "asks = '{{#listing chapters/02-b/src/same.rs}}'";
    format!("[[question]]\n{asks}\n{more}\n{}", String::from_iter(choices.iter().map(choice)))
}

fn prediction(outputs: [&str; 3]) -> String {
    let choices = outputs.map(|output| format!("prints = {output:?}"));
    question("recorded = 'predict'", &choices.each_ref().map(String::as_str))
}

#[test]
fn choices_are_in_alphabetical_order_and_a_recording_marks_a_prediction() {
    let html = asked(&prediction(["c", "b\na\n", "a\nb"])).unwrap();
    let (shown, packed) = html.split_once("<div class=\"answers\">").unwrap();
    let place = |word| shown.find(&format!("<p>{word}</p>")).unwrap();
    assert!(place("ant") < place("Yak") && place("Yak") < place("zebra"));
    assert!(shown.contains("fn same") && !shown.contains("Secret"));

    let verdicts = packed.split("<li class=\"").skip(1).map(|rest| &rest[..1]).take(9);
    assert_eq!(String::from_iter(verdicts), "wwcwwcwcw");
    assert!(packed.contains("<a href=\"page.html#the-idea\">The idea</a>"));
}

#[test]
fn a_question_must_have_one_right_answer_and_real_links() {
    let (right, wrong) = ("says = 'a'\nright = true", "says = 'b'");
    for (last, complaint) in [
        (prediction(["a", "b", "a\nb"]), "must print what was recorded:\nb\na"),
        (prediction(["a", "b", "b\na"]).replace("\"a\"", "'a'\nright = true"), "no `right`"),
        (question("", &[wrong, wrong, wrong]), "question 3: one choice must be `right`, and 0"),
        (question("", &[right, right, wrong]), "and 2 are"),
        (question("", &[right, wrong]), "at least three choices"),
        (question("", &[right, wrong, wrong]).replace("the-idea", "gone"), "no heading whose id"),
        (question("", &[right, wrong, wrong]).replace("same.rs", "lost.rs"), "cannot read"),
        (String::new(), "three to five questions"),
    ] {
        let error = asked(&last).unwrap_err();
        assert!(error.contains(complaint), "{last} drew: {error}");
    }
}
