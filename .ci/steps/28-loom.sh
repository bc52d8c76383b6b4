# shellcheck shell=bash
# The model checks, and their mutants. They are outside the workspace.
cd tests/loom || exit
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo test --locked
