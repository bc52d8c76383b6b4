//! The finished runtime, through its public API. docs/testing.md says what is where.
//!
//! Nothing here starts a process: a child holds a copy of every descriptor until it has called
//! `exec`, so a socket that a test had closed could stay open. Those tests are in `isolated`.

mod support;
mod waits;

mod blocking;
mod channels;
mod close;
mod deadlines;
mod fairness;
mod hogs;
mod shutdown;
mod spawn;
mod stress;
mod tcp;
mod wake_ups;
