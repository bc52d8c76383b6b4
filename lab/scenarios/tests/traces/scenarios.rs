//! Each scenario tells its story, both afresh and as the book has it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{events, invariants, load};

/// The trace must have these events in this order. Each is a line, with a name and some fields.
fn tells(name: &str, story: &str) {
    let folder = tempfile::tempdir().unwrap();
    let fresh = folder.path().join("trace.json");
    let status = Command::new(env!("CARGO_BIN_EXE_scenarios")).arg(name).arg(&fresh).status();
    assert!(status.unwrap().success());
    let in_the_book =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../book/traces/{name}.json"));
    for path in [fresh, in_the_book] {
        let trace = load(&path);
        invariants::check(&trace).unwrap();
        let mut rest = events(&trace);
        for wanted in story.lines().map(str::trim) {
            let (event, fields) = wanted.split_at(wanted.find('{').unwrap());
            let fields: Value = serde_json::from_str(fields).unwrap();
            let has_fields = |found: &Value| {
                fields.as_object().unwrap().iter().all(|(key, value)| found[key] == *value)
            };
            let is_there = rest.any(|found| found.0 == event.trim() && has_fields(found.1));
            assert!(is_there, "{} lacks {wanted}", path.display());
        }
    }
}

#[test]
fn a_read_parks_and_the_poller_wakes_it() {
    let story = r#"park {"g":1,"poller":true}
                   polled {"sockets":1}
                   wake {"by":"socket"}
                   run {"g":1}"#;
    tells("read", story);
}

#[test]
fn a_deadline_beats_the_data() {
    let story = r#"timer {"g":1}
                   park {"poller":true,"timer":true}
                   wake {"by":"timer"}
                   end {"g":1}"#;
    tells("deadline", story);
}

#[test]
fn an_idle_processor_steals() {
    let story = r#"spawn {"g":2,"by":"G1"}
                   steal {"g":2,"victim":0}
                   run {"g":2,"p":1}"#;
    tells("steal", story);
}

#[test]
fn a_pair_overtakes_the_ring() {
    let story = r#"queue {"g":2,"to":"ring"}
                   wake {"g":1,"by":"G3"}
                   wake {"g":3,"by":"G1"}
                   wake {"g":1,"by":"G3"}
                   run {"g":2}"#;
    tells("ping-pong", story);
}

#[test]
fn a_blocking_call_loses_its_processor() {
    let story = r#"enter blocking {"g":1}
                   hand off {}
                   run {"g":2}
                   leave blocking {"g":1}"#;
    tells("blocking", story);
}

#[test]
fn a_hog_loses_its_processor() {
    let story = r#"hand off {"thread":"sysmon","hog":true}
                   end {"g":2}"#;
    tells("hog", story);
}
