# shellcheck shell=bash
# Installs and runs the project from outside the checkout, in the three ways that a user might.
# The first and last go through git, so they see only what is committed.
apt_install curl iproute2
checkout=$PWD
# Unoptimised, as in the step before, whose build of the dependencies serves here too.
export CARGO_TARGET_DIR=$checkout/target CARGO_PROFILE_RELEASE_OPT_LEVEL=0
outside=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$outside"' EXIT
cd "$outside" || exit

# Starts a server on port 0, and sets $port to the one that the kernel gave it.
start() {
    "$@" &
    server=$!
    for _ in {1..300}; do
        port=$(ss -Hltnp | sed -n "s/.* 127\.0\.0\.1:\([0-9]*\) .*pid=$server,.*/\1/p")
        [[ -z $port ]] || return 0
        sleep 0.1
    done
    echo "$1 is not listening" >&2
    return 1
}

stop() {
    kill "$server"
    wait "$server" || true
    server=
}

expect_echo() {
    local connection reply
    exec {connection}<>"/dev/tcp/127.0.0.1/$port"
    echo "$1" >&"$connection"
    read -r -t 30 -u "$connection" reply
    exec {connection}>&-
    echo "sent '$1', and got '$reply'"
    [[ $reply == "$1" ]]
}

echo "--- a chapter, by cargo install"
cargo install --locked --root . --git "file://$checkout" ch16-runtime
start bin/ch16-runtime --addr 127.0.0.1:0
expect_echo "sleep 10"
stop

echo "--- the packaged crate's http example"
cargo package --manifest-path "$checkout/Cargo.toml" --package netpoller --allow-dirty --no-verify
tar xf "$CARGO_TARGET_DIR"/package/netpoller-*.crate
cargo install --locked --root . --path netpoller-*/ --example http
start bin/http --addr 127.0.0.1:0
curl --fail --silent --show-error --noproxy '*' --max-time 30 --include "http://127.0.0.1:$port/"
stop

echo "--- the README's example, in a new crate"
cargo new --vcs none newcomer
cd newcomer || exit
cargo add --git "file://$checkout" netpoller
awk '/^```/ { inside = /^```rust/; next } inside' "$checkout/README.md" |
    sed 's/127\.0\.0\.1:7878/127.0.0.1:0/' >src/main.rs
grep --quiet --fixed-strings 127.0.0.1:0 src/main.rs
cargo build --release
start "$CARGO_TARGET_DIR/release/newcomer"
expect_echo hello
stop
