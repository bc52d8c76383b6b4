# shellcheck shell=bash
# Runs the runtime's tests and the black-box suite on aarch64 Linux, under qemu-user.
use_qemu
# Optimised, since only then do values stay in registers across a switch. Level 1 is enough for that.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CHAPTERS=numbered
target=aarch64-unknown-linux-gnu
cargo test --profile optimised --target $target --package netpoller --tests
CHAPTERS_TARGET=$target cargo test --profile optimised --package chapter-tests --test suite

# Here even an ordinary program keeps the address of a thread-local across a switch.
cargo build --profile optimised --target $target --package netpoller --lib
built=$CARGO_TARGET_DIR/$target/optimised
rustc --edition 2024 -O -C codegen-units=1 --target $target --out-dir "$built/contract" \
    -C "linker=$CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER" \
    -L "$built/deps" --extern "netpoller=$built/libnetpoller.rlib" tests/runtime/contract/kept_address.rs
read -ra qemu <<<"$CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER"
timeout 120 "${qemu[@]}" "$built/contract/kept_address"
