# shellcheck shell=bash
# The model checks, and their mutants. They are outside the workspace.
cargo test --manifest-path tests/loom/Cargo.toml
