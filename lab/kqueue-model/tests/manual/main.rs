//! The model against kqueue(2), one statement of the manual at a time.

#![cfg(target_os = "linux")]

mod changes;
mod closing;
mod filters;
mod kq;
mod waiting;
