# shellcheck shell=bash
# Runs the kqueue back ends of the chapters and of the runtime, on the model.
export RUSTFLAGS="--cfg kqueue_model -D warnings" CARGO_TARGET_DIR=$PWD/target/kqueue
cargo test --package netpoller --package chapter-tests --tests
