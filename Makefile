# SPDX-License-Identifier: LGPL-2.1-or-later
# `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/^\#define SDTPROBE_VERSION "\(.*\)"/\1/p' include/sdtprobe.h)
SONAME := libsdtprobe.so.0
DEPS_FIRST := $(filter deps deps-build,$(MAKECMDGOALS))
.DEFAULT_GOAL := all
include core/packaging/libraries.mk

WARNINGS := -Wall -Wextra -Wmissing-prototypes $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude -Icore -DTRACEEVENT_PLUGIN_DIR='"$(TRACEEVENT_PLUGINS)"' \
	$(if $(CAPSTONE_SONAME),-DCAPSTONE_SONAME='"$(CAPSTONE_SONAME)"') $(patsubst -I%,-isystem %,$(MODULE_CFLAGS))
# The same objects go into programs and shared libraries, so a distribution's -fPIE and -pie must yield.
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fvisibility=hidden -fstack-protector-strong \
	-ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS) -fPIC $(SANITIZE)
LINK = $(CC) $(CFLAGS) $(SANITIZE) -Wl,--gc-sections,-z,relro $(LDFLAGS)
LINK_SHARED = $(filter-out -pie,$(LINK)) -fPIC -shared -Wl,--version-script=$(filter %.map,$^)
LINK_STATIC = $(filter-out -pie,$(LINK)) -static
GROUPED_STATIC_LIBS = -Wl,--start-group $(STATIC_LIBS) -Wl,--end-group

SOURCES := $(wildcard core/*/*.c core/*/*/*.c)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LAZY_CAPSTONE := core/program/arch/lazy_capstone.c
LIB_OBJECTS := $(call objects,$(filter-out core/cli/% $(LAZY_CAPSTONE),$(SOURCES)))
STATIC_OBJECTS := $(filter-out %/debuginfod.o,$(LIB_OBJECTS)) $(BUILD)/obj/static/core/program/elf/debuginfod.o
CLI_OBJECTS := $(call objects,$(filter-out %/main.c,$(wildcard core/cli/*.c)))
PLUGIN_OBJECTS := $(call objects,$(wildcard plugins/perf-script/*.c core/base/*.c core/model/*.c) \
	$(addprefix core/,syntax/type_suffix.c notes/columns.c notes/format.c notes/formulas.c notes/store.c \
	engine/tracefs/record_format.c report/scalar.c report/units.c report/value.c))

PRODUCTS := $(addprefix $(BUILD)/,libsdtprobe.a $(SONAME) sdtprobe trace-cmd plugins/plugin_sdtprobe.so)

.PHONY: all static clean help
.DELETE_ON_ERROR:
.SECONDARY:
all: $(PRODUCTS) ## build everything into build/
static: $(BUILD)/sdtprobe-static ## one file that needs none of our libraries, where the system allows

$(BUILD)/obj/%.o: %.c Makefile | $(FOUND_LIBRARIES) $(DEPS_FIRST)
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

# Before our objects meet a library or a user's program, they are merged into one in which only the
# entry points are global. So no other name of ours can clash with theirs, or take its place.
# - objcopy cannot hide the names in LTO's intermediate code, so the merge must give machine code.
#   clang does that unasked, and gcc has an option for it.
# - Section groups are dissolved, or the linker could drop ours in favour of a user's of the same name,
#   and leave our local symbols pointing nowhere.
# - clang would put a sanitizer's runtime into the merged object.
ENTRY_POINTS := sdtprobe_* main LLVMFuzzer*
FINISH_LTO = $(call once,FINISH_LTO,$(CC) -flinker-output=nolto-rel -E -xc /dev/null >/dev/null 2>&1 && \
	echo -flinker-output=nolto-rel)
$(BUILD)/obj/%.merged.o:
	@$(CC) $(filter-out -fsanitize%,$(CFLAGS)) -fPIC $(filter -fuse-ld=% -flto%,$(LDFLAGS)) $(FINISH_LTO) \
		-r -nostdlib $^ -o $@
	@$(OBJCOPY) --remove-section=.group --wildcard $(ENTRY_POINTS:%='--keep-global-symbol=%') $@

$(BUILD)/obj/library.merged.o: $(LIB_OBJECTS)
$(BUILD)/obj/sdtprobe.merged.o: $(call objects,core/cli/main.c $(LAZY_CAPSTONE)) $(CLI_OBJECTS) $(LIB_OBJECTS)
$(BUILD)/obj/trace-cmd.merged.o: $(call objects,$(wildcard plugins/trace-cmd/*.c) $(LAZY_CAPSTONE)) $(CLI_OBJECTS) $(LIB_OBJECTS)
$(BUILD)/obj/static.merged.o: $(call objects,core/cli/main.c) $(CLI_OBJECTS) $(STATIC_OBJECTS)

$(BUILD)/libsdtprobe.a: $(BUILD)/obj/library.merged.o
	@echo "  AR      $@"
	@rm -f $@ && $(AR) rcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/obj/library.merged.o core/packaging/libsdtprobe.map
	@echo "  LINK    $@"
	@$(LINK_SHARED) -Wl,-soname,$(SONAME) $< $(LIBS) -o $@

$(BUILD)/sdtprobe: $(BUILD)/obj/sdtprobe.merged.o
	@echo "  LINK    $@"
	@$(LINK) $< -Wl,--as-needed $(LIBS) -o $@

$(BUILD)/trace-cmd: $(BUILD)/obj/trace-cmd.merged.o
	@echo "  LINK    $@"
	@$(LINK) $< -Wl,--as-needed $(TRACECMD_LIBS) $(LIBS) -o $@

$(BUILD)/plugins/plugin_sdtprobe.so: $(PLUGIN_OBJECTS) plugins/perf-script/exports.map
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK_SHARED) $(filter %.o,$^) -o $@

$(BUILD)/obj/static/%.o: %.c Makefile | $(FOUND_LIBRARIES) $(DEPS_FIRST)
	@mkdir -p $(@D)
	@$(COMPILE) -DSDTPROBE_STATIC -MMD -MP -c $< -o $@

# Where the system's archives cannot be linked, this makes no file, and says so without failing.
$(BUILD)/sdtprobe-static: $(BUILD)/obj/static.merged.o
	@rm -f $@
	@if said=$$($(TRY_STATIC_LINK) 2>&1); then \
		echo "  LINK    $@" && $(LINK_STATIC) $< $(GROUPED_STATIC_LIBS) -o $@; \
	else echo "Skipped $(@F): this system's libraries cannot be linked statically ($$(echo "$$said" | \
		grep -m1 -oE '(undefined (reference|symbol)|cannot find|unable to find).*' || echo "$$said" | head -n1))."; fi

clean: ## remove build/
	rm -rf $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 16

include core/packaging/install.mk tests/tests.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
