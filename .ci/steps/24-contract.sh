# shellcheck shell=bash
# The two guards on the promise that `Runtime::run` asks for: the lints, and its being unsafe.
cargo build --package netpoller --lib
built=${CARGO_TARGET_DIR:-target}/debug
flags=(--edition 2024 --emit metadata --out-dir "$built/contract"
    -L "$built/deps" --extern "netpoller=$built/libnetpoller.rlib")

# A path in clippy.toml that names nothing is only a warning, so any output at all is a failure.
if ! output=$(CLIPPY_CONF_DIR=lints clippy-driver "${flags[@]}" --crate-type lib \
    tests/runtime/contract/violations.rs 2>&1) || [[ -n $output ]]; then
    printf '%s\nlints/clippy.toml does not catch exactly the violations\n' "$output"
    exit 1
fi

# rustdoc's `compile_fail` accepts any error on stable Rust. This accepts only the right one.
output=$(rustc "${flags[@]}" tests/runtime/contract/safe_start.rs 2>&1 || true)
if [[ $(grep -o '^error\[E[0-9]*\]' <<<"$output") != 'error[E0133]' ]]; then
    printf '%s\nexpected one error, for calling Runtime::run from safe code\n' "$output"
    exit 1
fi

# What the runtime promises in return: a kept address stays good. Python only loads the library.
apt_install python3
rustc --edition 2024 -O -C codegen-units=1 --crate-type cdylib --out-dir "$built/contract" \
    -L "$built/deps" --extern "netpoller=$built/libnetpoller.rlib" tests/runtime/contract/kept_address.rs
timeout 120 python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1]).scenario()' \
    "$built/contract/libkept_address.so"

# The remedies for other crates. The `clippy` step shows that the lints flag those crates.
cargo run --locked --manifest-path tests/crates/Cargo.toml

# The book says that this program ends in a segmentation fault, which is status 139, at its `with`.
ulimit -c 0
status=0
output=$(cargo run --locked --manifest-path tests/crates/Cargo.toml --example scoped_tls) || status=$?
if ((status != 139)) || [[ $output != *'the 20 ms task has left; is_set() is true' ]]; then
    printf '%s\nexpected scoped_tls to follow a dangling pointer; its status was %s\n' "$output" "$status"
    exit 1
fi
