# The test targets. Building and installing need nothing from here.

PYTHON := /usr/bin/python3
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
GUEST := tests/guest/run -s $(BUILD) -t 1100
# The first seed and how many. These include one that LTO builds without statement marks.
GENERATED_SAMPLE := 1106 12
FUZZ_SECONDS ?= 0
export PLAIN_BUILD := $(abspath $(BUILD))
export PYTHONDONTWRITEBYTECODE := 1

# $(call in_guest,KERNEL,SETTINGS,PATTERNS)
in_guest = $(GUEST) -k $(1) -s "$$(tests/guest/kernel $(1))" -c "GUEST_KERNEL=$$(tests/guest/kernel $(1)) \
	PLAIN_BUILD=$(PLAIN_BUILD) $(2) $(PYTHON) tests/support/run.py tests/kernel $(3)"

.PHONY: check check-host check-unit check-cli check-kernel check-kernel-6.1 check-kernel-6.12 check-vmlinux \
	check-generated check-arm64 check-oracle fixtures sanitized fuzz lint bench demo
check: | $(DEPS_FIRST) ## all the tests that need no large download; ONLY=word picks among those in Python
	@$(MAKE) --no-print-directory -j2 -Otarget check-kernel-6.1 check-kernel-6.12 check-unit check-cli
check-kernel: check-kernel-6.1 check-kernel-6.12

fixtures: | $(DEPS_FIRST)
	@mkdir -p $(BUILD)/fixtures
	@$(MAKE) --no-print-directory -s -C $(BUILD)/fixtures -f $(CURDIR)/tests/fixtures/Makefile

sanitized: | $(DEPS_FIRST)
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)' \
		$(addprefix $(BUILD)/sanitized/,sdtprobe trace-cmd unit-tests)

$(BUILD)/unit-tests: $(call objects,$(wildcard tests/unit/*.c)) $(LIB_OBJECTS)
	@$(LINK) $^ $(LIBS) -lcunit -lZydis -o $@

check-unit: sanitized fixtures
	cd $(BUILD)/fixtures && ../sanitized/unit-tests

check-cli: all static sanitized fixtures
	TESTED_BUILD=$(BUILD)/sanitized $(PYTHON) tests/support/run.py tests/cli $(ONLY)

$(BUILD)/generated/plan.json: $(BUILD)/sdtprobe tests/support/generator.py
	$(PYTHON) tests/support/generator.py $(@D) $(GENERATED_SAMPLE)
	$(PYTHON) tests/support/plan_generated.py $(@D)

GUEST_NEEDS := all static fixtures $(BUILD)/generated/plan.json
check-kernel-6.1: $(GUEST_NEEDS) sanitized
	$(call in_guest,6.1,TESTED_BUILD=$(PLAIN_BUILD)/sanitized,$(ONLY))
check-kernel-6.12: $(GUEST_NEEDS)
	$(call in_guest,6.12,,$(ONLY))

check-vmlinux: $(GUEST_NEEDS) ## kernel DWARF, against Debian's real vmlinux (a large download)
	tests/guest/kernel 6.1 --debug
	$(call in_guest,6.1,WITH_VMLINUX=1,Vmlinux)

check-generated: all ## 300 random programs, or SEEDS='FIRST COUNT'
	rm -rf $(BUILD)/generated-all
	$(PYTHON) tests/support/generator.py $(BUILD)/generated-all $(or $(SEEDS),1000 300)
	$(PYTHON) tests/support/plan_generated.py $(BUILD)/generated-all
	mkdir -p $(BUILD)/fixtures
	$(call in_guest,6.12,GENERATED=$(PLAIN_BUILD)/generated-all,Generated)

check-oracle: $(BUILD)/unit-tests ## the DWARF fast paths against libdw, on FILES='...'
	$(BUILD)/unit-tests $(FILES)

check-arm64: ## the core kernel tests in an arm64 guest (downloads arm64 packages)
	tests/arm64/run $(BUILD)/arm64

FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
$(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(LIB_OBJECTS)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz: fixtures ## a short seeded pass of each fuzzer, or FUZZ_SECONDS of each
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
		CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(addprefix $(BUILD)/fuzz/fuzz-,$(FUZZERS))
	tests/fuzz/run $(BUILD) $(FUZZ_SECONDS) $(FUZZERS)

C_FILES := $(shell find core include plugins tests Documentation -name '*.[ch]' -o -name '*.cc')
SCRIPTS := $(shell grep -rlE '^.!(/usr/bin/env bash|/bin/sh|/bin/busybox sh)|^. shellcheck shell=' .ci core tests)
lint: $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cc,$(C_FILES))) ## the linters, and the direction of includes
	clang-format --dry-run -Werror $(C_FILES)
	clang -fsyntax-only $(SOURCE_FLAGS) $(WARNINGS) -Werror core/*/*.c plugins/*/*.c
	shellcheck $(SCRIPTS)
	tests/support/check-includes

$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@echo "  TIDY    $<"
	@clang-tidy --quiet $< -- $(if $(filter %.c,$<),$(SOURCE_FLAGS),-std=c++20) \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch)/sys >$@ 2>&1 || { cat $@; false; }

bench: all fixtures ## beside perf probe; downloads a vmlinux
	$(PYTHON) tests/bench/offline.py "$$(tests/guest/kernel 6.1 --debug)"
	$(GUEST) -k 6.12 -c 'PLAIN_BUILD=$(PLAIN_BUILD) $(PYTHON) tests/bench/in_guest.py'

demo: all ## real hits, in a QEMU guest; LIVE=1 uses the running kernel
	$(if $(LIVE),tests/demo $(BUILD),$(GUEST) -c 'tests/demo $(BUILD)')
