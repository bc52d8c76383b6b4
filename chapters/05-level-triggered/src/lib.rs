//! The part of this chapter that other programs can use: its examples do.

pub mod poller;
