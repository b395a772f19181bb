# The test targets. Building and installing need nothing from here.

PYTHON := /usr/bin/python3
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
GUEST := tests/guest/run -s $(BUILD) -t 3600
# The first seed and how many. These include one that LTO builds without statement marks.
GENERATED_SAMPLE := 1106 12
FUZZ_SECONDS ?= 0
export PLAIN_BUILD := $(abspath $(BUILD))
export SDTPROBE_DISK_CACHE := $(PLAIN_BUILD)/disk-cache
export PYTHONDONTWRITEBYTECODE := 1

KERNELS := 6.1 6.12 newest
# The emulated sanitizers are slow, so one kernel has them.
SANITIZED_KERNEL := 6.1
KERNEL_CHECKS := $(addprefix check-kernel-,$(KERNELS))
# To stay within 20 minutes, `make check` runs each of the longer tests on only one kernel.
# They are in three shares, which move on to the next kernel with each commit.
TURN ?= $(shell git rev-list --count HEAD 2>/dev/null || echo 0)
SEAT.6.1 := 0
SEAT.6.12 := 1
SEAT.newest := 2
share_of = $(if $(IN_TURN),SHARE=$$((($(SEAT.$(1)) + $(TURN)) % 3)))

# $(call in_guest,KERNEL,SETTINGS,PATTERNS)
in_guest = kernel=$$(tests/guest/kernel $(1)) && $(GUEST) -k $(1) -s "$$kernel" \
	-c "GUEST_KERNEL=$$kernel PLAIN_BUILD=$(PLAIN_BUILD) $(2) $(PYTHON) tests/support/run.py tests/kernel $(3)"

.PHONY: check check-unit check-cli check-kernel $(KERNEL_CHECKS) check-vmlinux check-generated check-arm64 \
	check-real check-real-sample check-real-debian13 check-debian13 check-oracle check-same \
	fixtures sanitized sanitized-unit-tests fuzz lint bench bench-server bench-bpftrace demo
check: | $(DEPS_FIRST) ## all the tests that need no large download; ONLY=word picks among those in Python
	@$(MAKE) --no-print-directory -j3 -Otarget $(KERNEL_CHECKS) check-cli check-unit UNIT_TESTS= \
		$(if $(ONLY),,check-real-sample) IN_TURN=$(if $(ONLY),,1)
check-kernel: $(KERNEL_CHECKS) ## every kernel test on every kernel; check-kernel-newest is one of them

fixtures: | $(DEPS_FIRST)
	@mkdir -p $(BUILD)/fixtures
	@$(MAKE) --no-print-directory -s -C $(BUILD)/fixtures -f $(CURDIR)/tests/fixtures/Makefile

MAKE_SANITIZED = $(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)'
sanitized-unit-tests: | $(DEPS_FIRST)
	+@$(MAKE_SANITIZED) $(BUILD)/sanitized/unit-tests
# The two share their objects, and must not compile them at the same time.
sanitized: sanitized-unit-tests
	+@$(MAKE_SANITIZED) $(addprefix $(BUILD)/sanitized/,sdtprobe trace-cmd)

$(BUILD)/obj/unit-tests.merged.o: $(call objects,$(wildcard tests/unit/*.c)) $(LIB_OBJECTS)
$(BUILD)/unit-tests: $(BUILD)/obj/unit-tests.merged.o
	@$(LINK) $^ $(LIBS) -lcunit -lZydis -o $@

# With this arena, every allocation is a call of malloc, and so can be made to fail.
$(BUILD)/obj/exhaust/arena.o: core/base/arena.c Makefile | $(FOUND_LIBRARIES) $(DEPS_FIRST)
	@mkdir -p $(@D)
	@$(COMPILE) -DSEPARATE_ALLOCATIONS -MMD -MP -c $< -o $@
$(BUILD)/obj/exhaust.merged.o: $(BUILD)/obj/exhaust/arena.o $(filter-out %/arena.o,$(LIB_OBJECTS))
$(BUILD)/exhaust: $(call objects,tests/exhaust.c) $(BUILD)/obj/exhaust.merged.o
	@$(LINK) -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc $^ $(LIBS) -o $@

$(BUILD)/obj/differential.merged.o: $(call objects,tests/differential.c) $(LIB_OBJECTS)
$(BUILD)/differential: $(BUILD)/obj/differential.merged.o
	@$(LINK) $^ $(LIBS) -o $@
$(BUILD)/obj/differential-static.merged.o: $(call objects,tests/differential.c) $(STATIC_OBJECTS)
$(BUILD)/differential-static: $(BUILD)/obj/differential-static.merged.o
	@$(LINK_STATIC) $^ $(GROUPED_STATIC_LIBS) -o $@

# Only some unit tests read fixtures, so they are not built for the others.
UNIT_TESTS ?= $(ONLY)
READS_FIXTURES := oracles/dwarf_fast_paths_equal_the_plain_walk dwarf_indexes/the_stored_index_loses_no_copy \
	dwarf_indexes/scopes_equal_those_of_libdw dwarf_indexes/debug_names_rule_units_out \
	noted_formulas/a_released_note_opens_whole \
	types/c_types_are_alike_in_dwarf_and_btf types/cxx_names_have_their_scopes \
	types/cxx_template_arguments_are_types_values_and_packs types/go_names_hold_their_package \
	types/rust_enums_have_variants types/rust_variants_hold_the_fields_and_arguments \
	evaluation/places evaluation/frame_slots_are_empty_at_the_entry evaluation/formulas_are_kept \
	evaluation/branches_become_choices evaluation/endless_and_stray_branches_have_no_value \
	evaluation/pieces_that_llvm_miscomputes_are_missing evaluation/damaged_expressions_have_no_value
check-unit: sanitized-unit-tests ## the unit tests; ONLY=word runs those whose SUITE/NAME holds it, and builds no more
	@mkdir -p $(BUILD)/fixtures
	cd $(BUILD)/fixtures && ../sanitized/unit-tests $(addprefix -t ,$(UNIT_TESTS))
check-unit: $(if $(strip $(if $(UNIT_TESTS),$(foreach word,$(UNIT_TESTS),$(findstring $(word),$(READS_FIXTURES))),all)),fixtures)

check-cli: all static sanitized fixtures
	TESTED_BUILD=$(BUILD)/sanitized $(PYTHON) tests/support/run.py tests/cli $(ONLY)

$(BUILD)/generated/plan.json: $(BUILD)/sdtprobe tests/support/generator.py
	$(PYTHON) tests/support/generator.py $(@D) $(GENERATED_SAMPLE)
	$(PYTHON) tests/support/plan_generated.py $(@D)

GUEST_NEEDS := all static fixtures $(BUILD)/exhaust $(BUILD)/differential $(BUILD)/generated/plan.json
check-kernel-$(SANITIZED_KERNEL): sanitized
$(KERNEL_CHECKS): check-kernel-%: $(GUEST_NEEDS)
	$(call in_guest,$*,$(call share_of,$*) $(if $(filter $(SANITIZED_KERNEL),$*),TESTED_BUILD=$(PLAIN_BUILD)/sanitized),$(ONLY))

check-vmlinux: $(GUEST_NEEDS) ## kernel DWARF, against Debian's real vmlinux (a large download); KERNEL=6.1 picks it
	tests/guest/kernel $(or $(KERNEL),6.1) --debug
	$(call in_guest,$(or $(KERNEL),6.1),WITH_VMLINUX=1,Vmlinux)

check-generated: all ## 300 random programs, or SEEDS='FIRST COUNT'
	rm -rf $(BUILD)/generated-all
	$(PYTHON) tests/support/generator.py $(BUILD)/generated-all $(or $(SEEDS),1000 300)
	$(PYTHON) tests/support/plan_generated.py $(BUILD)/generated-all
	mkdir -p $(BUILD)/fixtures
	$(call in_guest,6.12,GENERATED=$(PLAIN_BUILD)/generated-all,Generated)

CHECK_REAL = $(PYTHON) tests/real/check.py --tool $(BUILD)/sdtprobe
DEBIAN13 ?= /var/tmp/sdtprobe-debian13
check-real: $(BUILD)/sdtprobe | $(DEPS_FIRST) ## counts and values on other people's optimised code; REAL='--help' lists its options
	$(CHECK_REAL) --work $(BUILD)/real $(REAL)

check-real-sample: $(BUILD)/sdtprobe | $(DEPS_FIRST)
	$(CHECK_REAL) --work $(BUILD)/real-sample --sample $(REAL)

check-real-debian13: $(BUILD)/sdtprobe | $(DEPS_FIRST) ## the same, built in a Debian 13 that is kept in DEBIAN13 (needs root)
	tests/debian13 $(DEBIAN13) $(shell sed -n 's/# real$$//p' tests/packages)
	$(CHECK_REAL) --work $(BUILD)/real-debian13 --root $(DEBIAN13) $(REAL)

check-oracle: $(BUILD)/unit-tests ## the DWARF fast paths against libdw, on FILES='...'
	$(BUILD)/unit-tests -t dwarf_fast_paths -t stored_index -t scopes_equal $(FILES)

SAME := $(BUILD)/same
RECORD_CORPUS = $(PYTHON) tests/corpus/record.py $(1)/$(SONAME) $(BUILD)/fixtures $(SAME)/$(2) $(CORPUS)
check-same: $(BUILD)/$(SONAME) fixtures ## that offline answers are those of the commit BASE; CORPUS='--help' lists options
	rm -rf $(SAME) && mkdir -p $(SAME)/base
	git archive $(or $(BASE),HEAD) | tar -x -C $(SAME)/base
	$(MAKE) -s -C $(SAME)/base BUILD=build build/$(SONAME)
	$(call RECORD_CORPUS,$(SAME)/base/build,before)
	$(call RECORD_CORPUS,$(BUILD),after)
	diff -ru $(SAME)/before $(SAME)/after

check-arm64: ## the core kernel tests in an arm64 guest (downloads arm64 packages)
	tests/arm64/run $(BUILD)/arm64

check-debian13: ## the README's commands in a fresh, minimal Debian 13 (needs root)
	tests/debian13

FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
$(foreach name,$(FUZZERS),$(eval $(BUILD)/obj/fuzz-$(name).merged.o: $(BUILD)/obj/tests/fuzz/$(name).o $(LIB_OBJECTS)))
$(BUILD)/fuzz-%: $(BUILD)/obj/fuzz-%.merged.o
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz: fixtures ## a short seeded pass of each fuzzer, or FUZZ_SECONDS of each
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g1' \
		CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(addprefix $(BUILD)/fuzz/fuzz-,$(FUZZERS))
	tests/fuzz/run $(BUILD) $(FUZZ_SECONDS) $(FUZZERS)

C_FILES := $(shell find core include plugins tests Documentation -name '*.[ch]' -o -name '*.cc')
SCRIPTS := $(shell grep -rlE '^.!(/usr/bin/env bash|/bin/sh|/bin/busybox sh)|^. shellcheck shell=' .ci core tests)
lint: $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.cc,$(C_FILES))) ## the linters, and the direction of includes
	clang-format --dry-run -Werror $(C_FILES)
	shellcheck $(SCRIPTS)
	$(PYTHON) -m flake8 tests
	tests/support/check-includes

# Nine tenths of clang-tidy's time go to the few functions that use up the analyzer's 225,000 steps.
# So in turn, all but a sixth of the files get fewer steps, though all the checks.
FULLY_ANALYZED = $(call once,FULLY_ANALYZED,printf '%s\n' $(sort $(C_FILES)) | awk '(NR + $(TURN)) % 6 == 0')
is_hurried = $(if $(IN_TURN),$(filter-out $(FULLY_ANALYZED),$<))
# Huge pages save the analyzer a tenth of its time. The same run gives clang's own warnings on the product.
TIDY = GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet $< -- $(if $(filter %.c,$<),$(SOURCE_FLAGS),-std=c++20) \
	$(if $(filter core/% plugins/%,$<),$(WARNINGS) -Werror) -idirafter /usr/include/$(shell $(CC) -print-multiarch)/sys
# With fewer steps it follows fewer calls and may see a fault that is none, so the full run has the last word.
$(BUILD)/lint/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@echo "  TIDY    $<"
	@$(if $(is_hurried),$(TIDY) -Xclang -analyzer-config -Xclang max-nodes=30000 >$@ 2>&1 ||) \
		$(TIDY) >$@ 2>&1 || { cat $@; false; }

bench: all static fixtures ## beside perf probe; downloads a vmlinux
	$(PYTHON) tests/bench/offline.py "$$(tests/guest/kernel 6.1 --debug)"
	$(GUEST) -k 6.12 -c 'PLAIN_BUILD=$(PLAIN_BUILD) $(PYTHON) tests/bench/in_guest.py'
	for kernel in 6.12 newest; do \
		$(GUEST) -k $$kernel -c 'PLAIN_BUILD=$(PLAIN_BUILD) $(PYTHON) tests/bench/engines.py' || exit; \
	done

bench-server: all ## beside perf probe, on ceph-osd (a large download)
	$(PYTHON) tests/bench/server.py $(BUILD)/ceph

bench-bpftrace: all static fixtures ## beside the bpftrace of a Debian 13 that is kept in DEBIAN13 (needs root)
	tests/debian13 $(DEBIAN13) bpftrace
	for kernel in 6.12 newest; do \
		$(GUEST) -k $$kernel -s $(DEBIAN13) \
			-c 'PLAIN_BUILD=$(PLAIN_BUILD) $(PYTHON) tests/bench/beside_bpftrace.py $(DEBIAN13)' || exit; \
	done

demo: all ## real hits, in a QEMU guest; LIVE=1 uses the running kernel
	$(if $(LIVE),tests/demo $(BUILD),$(GUEST) -c 'tests/demo $(BUILD)')
