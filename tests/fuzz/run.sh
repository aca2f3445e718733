#!/bin/sh
# Fuzzes one target, from the top of the tree. New inputs gather in BUILD/corpus, and one that breaks
# a promise is left in BUILD.
#
# usage: run.sh BUILD SECONDS TARGET
set -eu
build=$1 target=$3
# Faster. To see where a finding's memory came from, run the fuzzer on that input by hand.
export ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=16
mkdir -p "$build/corpus/$target"
if "$build/tests/fuzz/fuzzer" "--$target" -max_total_time="$2" -max_len=8192 -timeout=30 \
  -dict=tests/fuzz/words.txt -artifact_prefix="$build/$target-" \
  "$build/corpus/$target" "tests/fuzz/corpus/$target" 2>"$build/$target.log"; then
  echo "$target: $(tail -n 1 "$build/$target.log")"
else
  tail -n 60 "$build/$target.log"
  exit 1
fi
