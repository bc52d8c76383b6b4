//! Checks that a model fails on a mutant, and for the right reason.

use std::process::{self, Command};
use std::{env, panic};

const IS_CHILD: &str = "LOOM_MODELS_RUN_MUTANT";

/// The body of the test `is_caught` in `module`. It runs itself again in a child process, because a
/// failed model cannot be unwound: its destructors would call into loom.
pub fn must_fail(module: &str, model: fn(), symptom: &str) {
    if env::var_os(IS_CHILD).is_some() {
        panic::set_hook(Box::new(|failure| {
            eprintln!("{failure}");
            process::exit(1);
        }));
        return model();
    }
    let (_crate, module) = module.split_once("::").unwrap();
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", &format!("{module}::is_caught"), "--nocapture"])
        .env(IS_CHILD, "1")
        .output()
        .unwrap();
    let failure = String::from_utf8_lossy(&child.stderr);
    assert!(!child.status.success(), "the mutant survived: its model passed");
    assert!(failure.contains(symptom), "the model failed, but not with `{symptom}`:\n{failure}");
    println!("{failure}");
}
