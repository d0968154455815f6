SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.PHONY: build examples install test demo paper accuracy bench

PREFIX ?= /usr/local
TARGET := $(or $(CARGO_TARGET_DIR),target)
# A quoted prefix for recipes, which works with any spaces in the checkout's path.
BUILT := built=$$(cd '$(TARGET)/release' && pwd); PATH=$$built:$$built/examples:$$PATH;

build:
	cargo build --locked --release

examples:
	cargo build --locked --release --bins --examples

# A shell leaves the ~ of PREFIX=~/.local alone, unless it is bash.
install: export FOLDER = $(DESTDIR)$(PREFIX)/bin
install: build
	folder=$${FOLDER/#\~/$$HOME}; install -d "$$folder"; \
	install -m 755 $(patsubst bin/%.rs,'$(TARGET)/release/%',$(wildcard bin/*.rs)) "$$folder"

test:
	cargo test --locked

demo: examples
	@$(BUILT) examples/demo.sh '$(TARGET)/demo'

# SIMULATE and PAPER hold options of those two examples, as in: make paper SIMULATE='--scenario degraded'
paper: examples
	@$(BUILT) examples/paper/run.sh $(SIMULATE) -- $(PAPER)

# WORK keeps the libraries and the peers' results. SECTIONS picks some, as in: make accuracy SECTIONS='depths folds'
accuracy: examples
	@$(BUILT) benches/accuracy/run.py '$(or $(WORK),$(TARGET)/accuracy)' $(SECTIONS)

# As above; docs/performance.md has the variables, as in: make bench ANNOTATION=gencode.gtf.gz SECTIONS='table wide'
bench: examples
	@$(BUILT) benches/speed/bench.py '$(or $(WORK),$(TARGET)/bench)' $(SECTIONS)
