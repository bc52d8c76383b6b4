//! What an experiment comes back with.

use std::collections::BTreeMap;

use serde::Serialize;

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Outcome {
    Measured(Reading),
    /// The question makes no sense for this server, or on this machine.
    NotApplicable {
        reason: String,
    },
    /// The operating system does not report the figure.
    Absent {
        reason: String,
    },
    /// The server misbehaved, or the experiment could not be set up.
    Failed {
        reason: String,
    },
}

#[derive(Debug, Serialize)]
pub struct Reading {
    /// The headline figure, in the experiment's unit. Yes is 1 and no is 0.
    pub value: f64,
    /// The same, in at most four characters.
    pub cell: String,
    pub wall: bool,
    /// What was done and what was seen, in sentences.
    pub account: String,
    /// The figures behind the headline.
    pub details: BTreeMap<&'static str, f64>,
}

/// An error that is nobody's fault, so that an experiment can bow out with `?`.
#[derive(Debug, thiserror::Error)]
pub enum Skip {
    #[error("{0}")]
    NotApplicable(String),
    #[error("this system does not report a process's {0}")]
    Absent(&'static str),
}

impl Reading {
    /// A figure that is shown as a whole number.
    pub fn count(value: f64, wall: bool, account: String) -> Reading {
        let cell = match value.round() as u64 {
            count @ ..10_000 => count.to_string(),
            count @ ..1_000_000 => format!("{}k", count / 1000),
            count => format!("{}M", count / 1_000_000),
        };
        Reading { value, cell, wall, account, details: BTreeMap::new() }
    }

    /// A figure whose first decimal matters while it is small.
    pub fn ratio(value: f64, wall: bool, account: String) -> Reading {
        let count = Reading::count(value, wall, account);
        if value < 9.95 { Reading { cell: format!("{value:.1}"), ..count } } else { count }
    }

    /// A reply that came, or the wall.
    pub fn reply(came: bool, account: String) -> Reading {
        let cell = if came { "yes" } else { "no" }.to_owned();
        Reading { cell, ..Reading::count(came.into(), !came, account) }
    }

    pub fn with(mut self, name: &'static str, figure: f64) -> Reading {
        self.details.insert(name, figure);
        self
    }
}

impl From<anyhow::Error> for Outcome {
    fn from(error: anyhow::Error) -> Outcome {
        let reason = format!("{error:#}");
        match error.downcast_ref() {
            Some(Skip::NotApplicable(_)) => Outcome::NotApplicable { reason },
            Some(Skip::Absent(_)) => Outcome::Absent { reason },
            None => Outcome::Failed { reason },
        }
    }
}

impl Outcome {
    /// Why there is no figure, if there is none.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Outcome::Measured(_) => None,
            Outcome::NotApplicable { reason }
            | Outcome::Absent { reason }
            | Outcome::Failed { reason } => Some(reason),
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self, Outcome::Failed { .. })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_has_at_most_four_characters() {
        let figures = [0.04, 9.94, 9.96, 9999.4, 9999.6, 32_750.0, 999_999.0, 1e6];
        let cells = figures.map(|value| Reading::ratio(value, false, String::new()).cell);
        assert_eq!(cells, ["0.0", "9.9", "10", "9999", "10k", "32k", "999k", "1M"]);
    }

    #[test]
    fn a_missing_figure_is_absent_and_not_a_failure() {
        let outcome = Outcome::from(anyhow::Error::new(Skip::Absent("threads")));
        assert!(matches!(outcome, Outcome::Absent { .. }));
        assert!(Outcome::from(anyhow::anyhow!("reset")).has_failed());
    }
}
