SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.PHONY: build examples test demo paper

TARGET := $(or $(CARGO_TARGET_DIR),target)
# A quoted prefix for recipes, which works with any spaces in the checkout's path.
BUILT := built=$$(cd '$(TARGET)/release' && pwd); PATH=$$built:$$built/examples:$$PATH;

build:
	cargo build --locked --release

examples:
	cargo build --locked --release --bins --examples

test:
	cargo test --locked

demo: examples
	@$(BUILT) examples/demo.sh '$(TARGET)/demo'

# SIMULATE passes options to the simulator, as in: make paper SIMULATE='--scenario degraded --gtf genes.gtf'
paper: examples
	@$(BUILT) examples/paper/run.sh $(SIMULATE)
