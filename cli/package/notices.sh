#!/bin/sh
# Prints our notice, and then the license of each library that is compiled into a package.
#
# usage: notices.sh LIBRARY...
# Each is the Debian package that has the library's license, or NAME=FILE.
set -eu
cat "$(dirname "$0")/copyright"
for library in "$@"; do
  printf '\n\n======== %s ========\n\n' "${library%%=*}"
  case $library in
    *=*) cat "${library#*=}" ;;
    # These files are in Debian's machine-readable format, but the whole of ours is not.
    *) sed '/^Format:/d' "/usr/share/doc/$library/copyright" ;;
  esac
done
