# shellcheck shell=bash
# Lints every shell script in the repository.
apt_install shellcheck
git ls-files -z --cached --others --exclude-standard '*.sh' .ci/run |
    xargs -0 shellcheck --external-sources
