//! Runs the runtime's own lock-free code under loom. `docs/testing.md` is the manual.

#![cfg(test)]

mod explore;
mod mutant;
mod primitives;
mod stand_ins;

// These are in no mutant, so every copy of the others shares them.
#[allow(dead_code, reason = "the models use only a part")]
#[path = "../../../src/structures"]
mod unmutated {
    use crate::primitives;

    #[path = "../state/status.rs"]
    pub mod status;
    pub mod timer_heap;
    pub mod wait_list;
    pub mod word;
}

// A module for each subject, which holds `real` and the mutants.
include!(concat!(env!("OUT_DIR"), "/subjects.rs"));
