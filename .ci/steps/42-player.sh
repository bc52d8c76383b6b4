# shellcheck shell=bash
# The book's trace player. It is tested in the pages that the `book` step has built.
apt_install chromium
cd book/player || exit
npm ci --no-audit --no-fund
npm run lint
# A call into a page has no time limit of its own.
timeout 1200 npm test
