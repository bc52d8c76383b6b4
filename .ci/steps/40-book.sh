# shellcheck shell=bash
# The book's builder is outside the workspace, so the other steps do not reach it.
builder=(--manifest-path book/builder/Cargo.toml)
cargo fmt "${builder[@]}" --check
cargo clippy "${builder[@]}" --locked --all-targets -- -D warnings
cargo test "${builder[@]}" --locked
cargo lab book
