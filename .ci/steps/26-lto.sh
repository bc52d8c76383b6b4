# shellcheck shell=bash
# The runtime's tests with fat LTO, under which the optimiser is likeliest to keep a thread-local's
# address across a switch. The stress tests get more seeds than usual.
lto=(cargo test --profile lto --package netpoller --test runtime --test isolated)
NETPOLLER_STRESS_ROUNDS=40 "${lto[@]}"
# By itself, since it takes 5 GB of memory.
"${lto[@]}" -- --ignored --nocapture a_million_parked_tasks
