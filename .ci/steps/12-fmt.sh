# shellcheck shell=bash
for workspace in . "${OTHER_WORKSPACES[@]}"; do
    cargo fmt --manifest-path "$workspace/Cargo.toml" --all --check
done
