# shellcheck shell=bash
# --locked makes this the step that fails if Cargo.lock is out of date.
cargo clippy --locked --workspace --all-targets -- -D warnings
