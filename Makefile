CARGO ?= cargo
RIVALS := cd benches/rivals && $(CARGO)
RATIOS := $(basename $(notdir $(wildcard benches/src/bin/ratios_*.rs)))

.PHONY: help test test-cross test-install test-slurm test-games lint snapshots bench ratios sockets shadow faults seeds fuzz conformance recordings accuracy

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

test: ## Run the tests, with each scenario against its snapshot
	$(CARGO) test

test-cross: ## Compare every scenario's log with aarch64's, and check that it compiles for Windows and macOS
	tools/slow-tests/cross

test-install: ## Install the last commit in every way, and run the manual's CI workflows
	tools/slow-tests/install

test-slurm: ## Run a sweep on a one-node Slurm, and kill a task; it needs root
	$(CARGO) build
	tools/slow-tests/slurm "$(or $(CARGO_TARGET_DIR),target)/debug/waylay"

test-games: ## Run eleven runtimes and games under --exec, 20 times each: [RUNS=20]
	tools/slow-tests/games $(or $(RUNS),20)

lint: ## Check the format, the types, clippy and the docs, with warnings denied
	$(CARGO) fmt --all --check
	rustfmt --check --edition 2024 tools/exec/shim/main.rs
	$(CARGO) check --workspace
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --no-deps
	shellcheck $$(grep -l '^#!/usr/bin/env bash' -r .ci tools/slow-tests)
	for apart in tools/fuzz benches/rivals tools/slow-tests/programs/rust; do \
		(cd $$apart && $(CARGO) fmt --check && $(CARGO) clippy --target-dir "$(CURDIR)/target" -- -D warnings) || exit; \
	done

snapshots: ## Rewrite the snapshots that have changed; read them before you commit
	$(CARGO) run -- test scenarios --update
	$(CARGO) run --example renet -- test tools/examples/renet/scenarios --update
	$(CARGO) run -- test tools/examples/python/scenarios --update --program "python3 -B tools/examples/python/chat.py"

bench: ## Run the criterion benchmarks
	$(CARGO) bench -p waylay-benches --bench '*'

ratios: ## Print each side-by-side figure as `name value`
	@$(CARGO) build --quiet --release -p waylay-benches --bins
	@$(RIVALS) run --quiet --release
	@for ratios in $(RATIOS); do $(CARGO) run --quiet --release -p waylay-benches --bin $$ratios || exit; done

sockets: ## Print a session's stalls and bytes beside ggrs's, both under --exec
	@$(CARGO) build --quiet --release --bin waylay
	@$(RIVALS) run --quiet --release --bin sockets -- "$(abspath $(or $(CARGO_TARGET_DIR),target))/release/waylay"

shadow: ## Print how fast unmodified programs run, beside a built Shadow: SHADOW=PATH
	@$(CARGO) run --quiet --release -p waylay-benches --bin shadow -- "$(or $(SHADOW),$(error give SHADOW=PATH))"

faults: ## Run generated scenarios against every invariant: [SCHEDULES=100000] [FIRST_SEED=0]
	WAYLAY_SCHEDULES=$(or $(SCHEDULES),100000) WAYLAY_FIRST_SEED=$(or $(FIRST_SEED),0) \
		$(CARGO) test --release -p waylay --test generated no_scenario_breaks -- --nocapture
	WAYLAY_SCHEDULES=$(or $(SCHEDULES),10000) $(CARGO) test --release -p waylay --test lockstep lasting_faults

seeds: ## Check that every shipped scenario holds on other seeds: [SEEDS=1000..2000]
	tools/slow-tests/seeds $(or $(SEEDS),1000..2000)

fuzz: ## Fuzz one reader with cargo-fuzz: READER=scenario|log|trace|motion|child|output|commands|packet|datagram [SECONDS=60]
	mkdir -p tools/fuzz/corpus/$(or $(READER),$(error give READER=NAME))
	cd tools && WAYLAY_READER=$(READER) $(CARGO) fuzz run --sanitizer none --debug-assertions readers \
		fuzz/corpus/$(READER) $(if $(filter scenario,$(READER)),../scenarios,fuzz/seeds/$(READER)) -- -max_total_time=$(or $(SECONDS),60) -timeout=10

conformance: ## Check the hex rules against an engine's answers: CASES=DIR
	@$(CARGO) run --quiet --release --example conformance -- "$(or $(CASES),$(error give CASES=DIR))"

recordings: ## Check the readers against the figures in a folder's README: TRACES=DIR
	@$(CARGO) run --quiet --example recordings -- "$(or $(TRACES),$(error give TRACES=DIR))"

accuracy: ## Print how `trail` compares with the other strategies: TRACES=DIR [MOTIONS=FILES]
	@$(CARGO) run --quiet --release -p waylay-cli --example accuracy -- "$(or $(TRACES),$(error give TRACES=DIR))" $(MOTIONS)
