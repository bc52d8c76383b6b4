//! The finished runtime, through its public API. docs/testing.md says what is where.
//!
//! Nothing here starts a process: a child holds a copy of every descriptor until it has called
//! `exec`, so a socket that a test had closed could stay open. Those tests are in `isolated`.

// Every `#[test]` here is this crate's, which fails a test that hangs.
#[macro_use]
extern crate watchdog;

mod support;
mod waits;

mod alarms;
mod blocking;
mod channel_model;
mod channels;
mod chaos;
mod close;
mod connect;
mod contexts;
mod deadlines;
mod duties;
mod fairness;
mod files;
mod hogs;
mod layout;
mod limits;
mod locks;
mod long_shutdown;
mod misuse;
mod more_locks;
mod outsiders;
mod pipes;
mod poller;
mod scope;
mod select;
mod short_reads;
mod shutdown;
mod spawn;
mod stress;
mod switching;
mod task_locals;
mod tcp;
mod time;
mod udp;
mod unix;
mod wake_ups;
