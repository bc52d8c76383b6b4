//! Looking at a runtime: counts, a dump of its tasks, the deadlock check, and traces.

pub mod deadlock;
pub mod dump;
pub mod stats;
pub mod trace_file;
