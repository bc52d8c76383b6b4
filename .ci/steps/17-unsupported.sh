# shellcheck shell=bash
# On a target that the book does not support, every error says what to do, and none is buried
# under missing imports. Chapter 16 may have two: the runtime's, and the other crates'.
use_oldest_rust
check=(cargo check --quiet --keep-going --target x86_64-pc-windows-msvc)
for package in netpoller ch01-blocking ch16-runtime lab; do
    output=$("${check[@]}" --package "$package" 2>&1 || true)
    errors=$(grep '^error' <<<"$output" | grep -v 'could not compile' || true)
    [[ $package == ch16-runtime ]] && most=2 || most=1
    if grep --quiet --invert-match WSL <<<"$errors" || (($(wc -l <<<"$errors") > most)); then
        printf '%s\n%s: expected at most %d errors, each naming WSL\n' "$output" "$package" "$most"
        exit 1
    fi
    echo "$package: $errors"
done
