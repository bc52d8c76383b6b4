//! The part of this chapter that other programs can use: its examples do, and later chapters.

pub mod poller;
