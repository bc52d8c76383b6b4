# shellcheck shell=bash
# Learners read the private items too, so their links must hold as well.
RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps --document-private-items
