# shellcheck shell=bash
# Proves every exercise: natively, and those on platform code also on the model and under qemu.
cargo lab exercise prove --on native
cargo lab exercise prove --on kqueue
apt_install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
use_oldest_rust
cargo lab exercise prove --on qemu
