# shellcheck shell=bash
# On a target that the book does not support, there is one error, and it says what to do.
use_oldest_rust
for package in netpoller ch01-blocking ch16-runtime lab; do
    output=$(cargo check --quiet --target x86_64-pc-windows-msvc --package "$package" 2>&1 || true)
    errors=$(grep '^error' <<<"$output" | grep -v 'could not compile' || true)
    if [[ $errors != *WSL* || $(wc -l <<<"$errors") != 1 ]]; then
        printf '%s\n%s: expected one error, which names WSL\n' "$output" "$package"
        exit 1
    fi
    echo "$package: $errors"
done
