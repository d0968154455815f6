# The steps of a study. The Makefile runs them inside OUT, once plan.py has written their arguments to plan/.

SHELL := /usr/bin/env bash -euo pipefail
MAKEFLAGS += --no-builtin-rules

stems := $(shell cat plan/stems)
each = $(patsubst %,$1,$(stems))
streams := $(call each,streams/%.nurd)
curves := $(call each,curves/%.nurd)
isoforms := $(call each,isoforms/%.tsv)
genes := $(call each,genes/%.tsv)
matrices := $(patsubst %,matrices/%.tsv,isoforms.counts isoforms.tpm isoforms.percent genes.counts genes.tpm)
salmon := $(call each,salmon/%/quant.sf)
switches := $(if $(value GROUP),switches.tsv)
pool := $(if $(shell cat plan/pool),study.pool)
threads := $(if $(THREADS),--threads $(THREADS))

draft = $(PARTIAL)/$(subst /,-,$1)
publish = mkdir -p $(dir $1) && mv $(call draft,$1) $1
to_target = > $(call draft,$@) && $(call publish,$@)

.PHONY: all
all: $(streams) $(curves) $(isoforms) $(call each,details/%.tsv)
all: $(genes) $(shell cat plan/extras) $(salmon) $(matrices) annotation.tsv $(switches) report.html nurd_mqc.json

streams/%.nurd: plan/%.count
	. $<; nurd-count $(threads) "$$@" $(to_target)

study.pool: $(streams) plan/fit plan/pool
	. plan/fit; nurd-pool $(threads) "$$@" $(streams) $(to_target)

curves/%.nurd: streams/%.nurd plan/fit plan/pool $(pool)
	. plan/fit; nurd-gbc $(threads) "$$@" $(pool:%=--pool %) $< | nurd-lbc $(threads) $(to_target)

isoforms/%.tsv details/%.tsv: curves/%.nurd
	nurd-solve $(threads) --details $(call draft,details/$*.tsv) $< > $(call draft,isoforms/$*.tsv)
	@rm -f isoforms/$*.tsv details/$*.tsv; $(call publish,details/$*.tsv); $(call publish,isoforms/$*.tsv)

genes/%.tsv: curves/%.nurd
	nurd-solve $(threads) --genes $< $(to_target)

fates/%.tsv: curves/%.nurd
	nurd-solve $(threads) --fates $(call draft,$@) $< > /dev/null
	@$(call publish,$@)

tracks/%.observed.bedGraph tracks/%.fitted.bedGraph: curves/%.nurd
	nurd-solve $(threads) --tracks $(call draft,tracks/$*) $< > /dev/null
	@$(call publish,tracks/$*.observed.bedGraph); $(call publish,tracks/$*.fitted.bedGraph)

salmon/%/quant.sf: curves/%.nurd plan/salmon
	. plan/salmon; nurd-solve $(threads) "$$@" --salmon $(call draft,$(@D)) $< > /dev/null
	@if [ -e $(@D) ]; then mv $(@D) $(call draft,old/$(@D)); fi; $(call publish,$(@D))

matrices/isoforms.%.tsv: $(isoforms) plan/names
	nurd-matrix $(threads) --value $* --names plan/names $(isoforms) $(to_target)

matrices/genes.%.tsv: $(genes) plan/names
	nurd-matrix $(threads) --value $* --names plan/names $(genes) $(to_target)

annotation.tsv: streams/$(firstword $(stems)).nurd
	nurd-solve $(threads) --annotation $< $(to_target)

switches.tsv: plan/switches.R plan/design annotation.tsv $(salmon)
	Rscript plan/switches.R plan/design annotation.tsv $(to_target)

report.html: $(curves) $(switches) plan/report plan/names
	. plan/report; nurd-report $(threads) "$$@" $(curves) $(to_target)

nurd_mqc.json: $(curves) plan/names
	nurd-report $(threads) --multiqc $(curves) $(to_target)
