#!/bin/sh
# Puts beside a file of notices the licenses that it refers to, which only Debian has installed.
#
# usage: common_licenses.sh NOTICES
set -eu
place=$(dirname "$1")
mkdir "$place/common-licenses"
grep -o 'common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$1" | sort -u |
  while read -r license; do cp "/usr/share/$license" "$place/$license"; done
