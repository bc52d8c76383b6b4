# shellcheck shell=bash
# --locked makes this the step that fails if a Cargo.lock is out of date.
for workspace in "${WORKSPACES[@]}"; do
    cargo clippy --manifest-path "$workspace/Cargo.toml" --locked --workspace --all-targets \
        -- -D warnings
done
