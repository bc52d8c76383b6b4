# shellcheck shell=bash
# On a target that the book does not support, every error says what to do, and none is buried
# under missing imports. Chapter 16 may have two: the runtime's, and the other crates'.
use_oldest_rust
check=(cargo check --quiet --target x86_64-pc-windows-msvc)
for package in netpoller ch01-blocking ch16-runtime lab; do
    output=$("${check[@]}" --package "$package" 2>&1 || true)
    errors=$(grep '^error' <<<"$output" | grep -v 'could not compile' || true)
    if grep --quiet --invert-match WSL <<<"$errors"; then
        printf '%s\n%s: expected only an error that names WSL\n' "$output" "$package"
        exit 1
    fi
    echo "$package: $errors"
done
