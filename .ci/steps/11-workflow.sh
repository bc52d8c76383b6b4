# shellcheck shell=bash
# Lints the GitHub Actions workflow, and the shell inside it.
apt_install shellcheck
conda_install actionlint actionlint
actionlint
