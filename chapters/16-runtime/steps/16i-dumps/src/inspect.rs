//! Looking at a runtime: counts, a dump of its tasks, and the deadlock check.

pub mod deadlock;
pub mod dump;
pub mod stats;
