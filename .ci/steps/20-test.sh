# shellcheck shell=bash
# The README's command, exactly.
cargo test --workspace
