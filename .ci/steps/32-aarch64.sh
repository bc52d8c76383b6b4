# shellcheck shell=bash
# Runs the runtime's tests and the black-box suite on aarch64 Linux, under qemu-user.
apt_install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
use_oldest_rust
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
# Without G_SLICE, qemu 7 may fork while another thread holds a lock in GLib's allocator, and about
# one child in a thousand then hangs before it has run anything.
qemu="env G_SLICE=always-malloc qemu-aarch64 -L /usr/aarch64-linux-gnu"
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$qemu
# Optimised, since only then do values stay in registers across a switch. Level 1 is enough for that.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=1
target=aarch64-unknown-linux-gnu
cargo test --profile optimised --target $target --package netpoller --tests
CHAPTERS_TARGET=$target cargo test --profile optimised --package chapter-tests --test suite
