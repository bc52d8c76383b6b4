# shellcheck shell=bash
# Runs the tests optimised, and as a reader would: an ordinary user with a fresh copy, the oldest
# Rust and a soft limit of 1,024 descriptors.
use_oldest_rust
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
mkdir "$home/copy"
git ls-files -z --cached --others --exclude-standard | tar c --null -T - | tar x -C "$home/copy"
chown -R nobody "$home"
cd "$home/copy" || exit
ulimit -Sn 1024
unset CARGO_TARGET_DIR
HOME=$home CARGO_HOME=$home/.cargo PATH=$TOOLS/rust/bin:/usr/local/bin:/usr/bin:/bin \
    setpriv --reuid nobody --regid nogroup --clear-groups \
    cargo test --release --package netpoller --package chapter-tests --tests
