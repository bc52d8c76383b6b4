//! Each scenario tells its story, both afresh and as the book has it.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{events, invariants, load};

/// The trace must have these events in this order. Each is a name and some of its fields.
fn tells(name: &str, story: &[&str]) {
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
        for wanted in story {
            let (event, fields) = wanted.split_at(wanted.find('{').unwrap());
            let fields: Value = serde_json::from_str(fields).unwrap();
            let has_fields = |found: &Value| {
                fields.as_object().unwrap().iter().all(|(key, value)| found[key] == *value)
            };
            assert!(
                rest.any(|found| found.0 == event.trim() && has_fields(found.1)),
                "{} lacks {wanted}",
                path.display()
            );
        }
    }
}

#[test]
fn a_read_parks_and_the_poller_wakes_it() {
    tells(
        "read",
        &[
            r#"park {"g":1,"poller":true}"#,
            r#"polled {"sockets":1}"#,
            r#"wake {"by":"socket"}"#,
            r#"run {"g":1}"#,
        ],
    );
}

#[test]
fn a_deadline_beats_the_data() {
    tells(
        "deadline",
        &[
            r#"timer {"g":1}"#,
            r#"park {"poller":true,"timer":true}"#,
            r#"wake {"by":"timer"}"#,
            r#"end {"g":1}"#,
        ],
    );
}

#[test]
fn an_idle_processor_steals() {
    tells(
        "steal",
        &[r#"spawn {"g":2,"by":"G1"}"#, r#"steal {"g":2,"victim":0}"#, r#"run {"g":2,"p":1}"#],
    );
}

#[test]
fn a_pair_overtakes_the_ring() {
    tells(
        "ping-pong",
        &[
            r#"queue {"g":2,"to":"ring"}"#,
            r#"wake {"g":1,"by":"G3"}"#,
            r#"wake {"g":3,"by":"G1"}"#,
            r#"wake {"g":1,"by":"G3"}"#,
            r#"run {"g":2}"#,
        ],
    );
}

#[test]
fn a_blocking_call_loses_its_processor() {
    tells(
        "blocking",
        &[
            r#"enter blocking {"g":1}"#,
            r#"hand off {}"#,
            r#"run {"g":2}"#,
            r#"leave blocking {"g":1}"#,
        ],
    );
}

#[test]
fn a_hog_loses_its_processor() {
    tells("hog", &[r#"hand off {"thread":"sysmon","hog":true}"#, r#"end {"g":2}"#]);
}
