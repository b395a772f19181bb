# SPDX-License-Identifier: LGPL-2.1-or-later
# `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/^\#define SDTPROBE_VERSION "\(.*\)"/\1/p' include/sdtprobe.h)
# pkg-config is asked when a recipe runs, since `make deps all` installs it only after this is read.
TRACEEVENT_PLUGINS = $(shell $(PKG_CONFIG) --variable=libdir libtraceevent 2>/dev/null)/traceevent/plugins

WARNINGS := -Wall -Wextra -Wmissing-prototypes $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude -Icore -DTRACEEVENT_PLUGIN_DIR='"$(TRACEEVENT_PLUGINS)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracecmd 2>/dev/null))
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -fstack-protector-strong \
	-ffunction-sections -fdata-sections $(CPPFLAGS) $(CFLAGS) $(SANITIZE)
LINK = $(CC) $(CFLAGS) $(SANITIZE) -Wl,--gc-sections,-z,relro $(LDFLAGS)

LIBS := -ldw -lelf -lbpf -ltracefs -ltraceevent -ldeflate -lzstd -llzma -liberty -l:libcapstone.a -pthread
# Capstone's other decoders would bring 75,000 relocations, which cost each run a millisecond.
X86_ONLY := $(foreach arch,AArch64 ARM EVM M680X M68K Mips PPC Sparc SystemZ TMS320C64x XCore, \
	-Wl,--defsym=$(arch)_global_init=cs_version,--defsym=$(arch)_option=cs_version)
STATIC_LIBS := $(LIBS) -lz -lbz2

DEPS_FIRST := $(filter deps deps-build,$(MAKECMDGOALS))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(filter-out core/cli/%,$(wildcard core/*/*.c)))
CLI_OBJECTS := $(call objects,$(filter-out %/main.c,$(wildcard core/cli/*.c)))
PLUGIN_OBJECTS := $(call objects,$(wildcard plugins/perf-script/*.c core/base/*.c core/format/*.c) \
	core/notes/format.c core/notes/store.c core/emit/syntax.c core/spec/request.c core/value/fetch.c)

PRODUCTS := $(addprefix $(BUILD)/,libsdtprobe.a sdtprobe trace-cmd plugins/plugin_sdtprobe.so)

.PHONY: all static clean help
.DELETE_ON_ERROR:
.SECONDARY:
all: $(PRODUCTS) ## build everything into build/
static: $(BUILD)/sdtprobe-static ## one file that needs none of our libraries

$(BUILD)/obj/%.o: %.c Makefile | $(DEPS_FIRST)
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

# One object, in which all but the sdtprobe_* names are local, so that none can clash with a user's.
$(BUILD)/libsdtprobe.a: $(LIB_OBJECTS)
	@echo "  AR      $@"
	@$(LD) -r $^ -o $(BUILD)/obj/sdtprobe.o
	@$(OBJCOPY) --localize-hidden $(BUILD)/obj/sdtprobe.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/sdtprobe.o

$(BUILD)/sdtprobe: $(call objects,core/cli/main.c) $(CLI_OBJECTS) $(LIB_OBJECTS)
	@echo "  LINK    $@"
	@$(LINK) $(X86_ONLY) $^ $(LIBS) -o $@

$(BUILD)/trace-cmd: $(call objects,$(wildcard plugins/trace-cmd/*.c)) $(CLI_OBJECTS) $(LIB_OBJECTS)
	@echo "  LINK    $@"
	@$(LINK) $(X86_ONLY) $^ -ltracecmd $(LIBS) -o $@

$(BUILD)/plugins/plugin_sdtprobe.so: $(PLUGIN_OBJECTS) plugins/perf-script/exports.map
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) -shared -Wl,--version-script=$(filter %.map,$^) $(filter %.o,$^) -o $@

$(BUILD)/obj/static/debuginfod.o: core/elf/debuginfod.c Makefile
	@mkdir -p $(@D)
	@$(COMPILE) -DSDTPROBE_STATIC -MMD -MP -c $< -o $@

$(BUILD)/sdtprobe-static: $(call objects,core/cli/main.c) $(CLI_OBJECTS) \
		$(filter-out %/debuginfod.o,$(LIB_OBJECTS)) $(BUILD)/obj/static/debuginfod.o
	@echo "  LINK    $@"
	@$(LINK) -static $(X86_ONLY) $^ -Wl,--start-group $(STATIC_LIBS) -Wl,--end-group -o $@

clean: ## remove build/
	rm -rf $(BUILD)

help: ## this list
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 16

include core/packaging/install.mk tests/tests.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
