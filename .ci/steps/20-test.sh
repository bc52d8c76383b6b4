# shellcheck shell=bash
# The README's command, exactly, with the descriptor limit that most Linux shells start with.
ulimit -Sn 1024
cargo test --workspace
