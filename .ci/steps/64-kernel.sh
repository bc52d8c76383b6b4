# shellcheck shell=bash
# Runs the suites and the tour on an older Linux.
source .ci/guest.sh

export CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CHAPTERS=numbered
tests=(cargo test --profile optimised --package netpoller --package chapter-tests --tests --no-fail-fast)
# Whatever the guest would build is built here first, by a short run of the same thing.
"${tests[@]}" -- examples::
cargo test --profile optimised --package netpoller --package chapter-tests --test isolated every_public
cargo lab tour --steps >/dev/null

# One test for each emulated CPU. With more, a destructor can outlast shutdown's second of patience.
in_guest kernel 6G <<END
ulimit -n 65536
export RUST_TEST_THREADS=2
${tests[*]}; status=\$?
cargo lab tour --steps && exit \$status
END
