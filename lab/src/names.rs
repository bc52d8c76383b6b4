//! Finding an experiment, a workload or a scenario by the name that a reader has typed.

use anyhow::{Result, bail};

/// `describe` gives a thing's name and its summary, which the error lists.
pub fn lookup<T: Copy>(
    kind: &str,
    typed: &str,
    known: &[T],
    describe: impl Fn(&T) -> (&str, &str),
) -> Result<T> {
    let letters = |name: &str| name.trim().to_lowercase().replace(['-', '_', ' '], "");
    let mut list = String::new();
    for thing in known {
        let (name, summary) = describe(thing);
        if letters(name) == letters(typed) {
            return Ok(*thing);
        }
        list += format!("\n  {name:11}  {summary}").trim_end();
    }
    bail!("there is no {kind} {typed:?}; the {kind}s are:{list}")
}

#[test]
fn names_ignore_case_and_blanks_and_a_wrong_one_lists_the_right_ones() {
    let find = |typed| lookup("job", typed, &["spin", "fan-out"], |name| (name, "slow"));
    assert_eq!(find(" Fan_Out\r").unwrap(), "fan-out");
    let list = "the jobs are:\n  spin         slow\n  fan-out      slow";
    assert_eq!(find("fan").unwrap_err().to_string(), format!("there is no job \"fan\"; {list}"));
}
