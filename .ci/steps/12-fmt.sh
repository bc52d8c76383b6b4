# shellcheck shell=bash
for workspace in "${WORKSPACES[@]}"; do
    cargo fmt --manifest-path "$workspace/Cargo.toml" --all --check
done
