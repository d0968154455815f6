# A whole study, from a sample sheet to its switches, matrices and a report. docs/study.md walks through it.
#
#   make -j4 -f examples/study/Makefile SHEET=samples.csv ANNOTATION=genes.gtf OUT=results GROUP=condition
#
# This file reads the settings; the steps are in rules.mk.

SHEET = samples.tsv
ANNOTATION = genes.gtf
# The genome's FASTA, for CRAM.
REFERENCE =
OUT = results
# The sheet's column whose groups are tested for switches, and those to allow for.
GROUP =
COVARIATES =
# By default `fragment` or `long`, as the reads are.
MODEL =
# With `no`, three or more samples are each solved alone, as one or two are.
POOL = yes
BOOTSTRAPS = 30
# Genes for the report to draw, by id or symbol.
GENES =
# With `yes`, also bedGraph tracks of each sample's coverage.
TRACKS = no
# Further options for nurd-count, and for the model.
COUNT =
FIT =
# For each job. By default, all cores.
THREADS =

HERE := $(MAKEFILE_LIST)
SHELL := /usr/bin/env bash -euo pipefail
MAKEFLAGS += --no-print-directory

# The settings travel in the environment, as typed, so that neither make nor the shell reads anything into them.
settings := HERE SHEET ANNOTATION REFERENCE OUT GROUP COVARIATES MODEL POOL BOOTSTRAPS GENES TRACKS COUNT FIT THREADS
$(foreach setting,$(settings),$(eval override $(setting) := $$(value $(setting))))
export $(settings)
MAKEOVERRIDES :=

# Files are written in $PARTIAL and moved when whole. Only `kill -9` leaves that folder, and the next run clears it.
# A second signal, which make itself sends, cuts the trap short. So a watcher also clears up once all jobs have ended.
.PHONY: study
study:
	@[ -z "$$GROUP" ] || command -v Rscript > /dev/null || { echo "GROUP needs R, but Rscript is not on PATH" >&2; exit 1; }
	@python3 -B -- "$$(dirname -- "$$HERE")/plan.py"
	@rules=$$(CDPATH= cd -- "$$(dirname -- "$$HERE")" && pwd)/rules.mk; \
	CDPATH= cd -- "$$OUT"; \
	rm -rf .partial.*; \
	partial=$$(mktemp -d .partial.XXXXXX); \
	trap 'rm -rf "$$partial"' EXIT; \
	exec 9> >(trap '' HUP INT TERM; cat; rm -rf "$$partial"); \
	$(MAKE) -f "$$rules" PARTIAL="$$partial"
