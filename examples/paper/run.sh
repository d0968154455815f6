#!/usr/bin/env bash
# Reruns the 2011 paper's simulation on a simulated 3'-biased library.
# usage: run.sh [OPTION OF simulate...] [-- OPTION OF paper...]
set -euo pipefail
library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
options=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  options+=("$1")
  shift
done

simulate --out "$library" --scenario paper --genes 3000 --fragments 1000000 --single-end --unstranded \
  --read-length 50 ${options[@]+"${options[@]}"} > "$library/reads.sam"
echo "The library is simulated and 3'-biased."
nurd-count -a "$library/annotation.gtf" "$library/reads.sam" | paper "${@:2}"
