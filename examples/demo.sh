#!/usr/bin/env bash
# Simulates a small degraded library, and shows the estimates of `urd` and of the default model beside the truth.
# usage: demo.sh FOLDER
set -euo pipefail
mkdir -p "${1:?usage: demo.sh FOLDER}"
cd "$1"

show() {
  echo "\$ $1"
  eval "$1"
}

show 'simulate --out . --scenario degraded --fragments 200000 > reads.sam'
show 'nurd-count -a annotation.gtf reads.sam > counts.tsv'
show 'nurd-solve --model urd counts.tsv > urd.tsv'
show 'nurd-gbc counts.tsv | nurd-lbc | nurd-solve > default.tsv'

awk -F '\t' -v shown=6 '
  function distance(a, b) { return a > b ? a - b : b - a }
  FNR == 1 { next }
  FILENAME == "truth.tsv" {
    id[++isoforms] = $1; gene[$1] = $2; copies[$1] = $5
    size[$2]++; fragments[$2] += $4; total[$2] += $5
  }
  FILENAME == "urd.tsv" { urd[$1] = $8 }
  FILENAME == "default.tsv" { corrected[$1] = $8 }
  END {
    printf "\nIsoform percentages in the first %d genes with several isoforms and 100 fragments:\n\n", shown
    printf "%-10s %8s %8s %8s\n", "isoform", "truth", "urd", "default"
    for (row = 1; row <= isoforms; row++) {
      i = id[row]; g = gene[i]
      if (size[g] < 2 || fragments[g] < 100) continue
      if (g != previous && ++genes <= shown) print ""
      previous = g
      truth = 100 * copies[i] / total[g]
      if (genes <= shown) printf "%-10s %8.1f %8.1f %8.1f\n", i, truth, urd[i], corrected[i]
      urd_error += distance(urd[i], truth) / 2
      default_error += distance(corrected[i], truth) / 2
    }
    printf "\nPercentage points given to the wrong isoform, as a mean over all %d such genes:\n\n", genes
    printf "%-10s %8s %8.1f %8.1f\n", "error", "", urd_error / genes, default_error / genes
  }' truth.tsv urd.tsv default.tsv
printf '\nThe files are in %s.\n' "$1"
