# The libraries that the build needs, and what this system's toolchain can do with them.

PKG_CONFIG ?= pkg-config

# NAME:OLDEST, by their pkg-config names. libiberty has no such file.
LINKED_MODULES := libdw:0.188 libelf:0.188 libbpf:1.1 libtracefs:1.6 libtraceevent:1.7 capstone:4.0 \
	libdeflate:1.14 libzstd:1.4 liblzma:5.2
# Only the dispatcher links libtracecmd, and libdebuginfod is loaded when it is needed.
ALL_MODULES := $(LINKED_MODULES) libtracecmd:1.3 libdebuginfod:0.188

# $(call once,VARIABLE,COMMAND) runs the command when the variable is used, until it gives an answer.
# It cannot run as this file is read, since `make deps all` installs the libraries only after that.
once = $(if $(answer.$(1)),,$(eval answer.$(1) := $$(shell $(2) 2>/dev/null)))$(answer.$(1))
ask = $(call once,$(1),$(PKG_CONFIG) $(2) $(foreach module,$(3),$(firstword $(subst :, ,$(module)))))

MODULE_CFLAGS = $(call ask,MODULE_CFLAGS,--cflags,$(ALL_MODULES))
MODULE_LIBS = $(call ask,MODULE_LIBS,--libs,$(LINKED_MODULES))
MODULE_STATIC_LIBS = $(call ask,MODULE_STATIC_LIBS,--static --libs,$(LINKED_MODULES))
TRACECMD_LIBS = $(call ask,TRACECMD_LIBS,--libs,libtracecmd)
TRACEEVENT_LIBDIR = $(call ask,TRACEEVENT_LIBDIR,--variable=libdir,libtraceevent)
CAPSTONE_LIBDIR = $(call ask,CAPSTONE_LIBDIR,--variable=libdir,capstone)
CAPSTONE_SONAME = $(call once,CAPSTONE_SONAME,LC_ALL=C readelf -d $(CAPSTONE_LIBDIR)/libcapstone.so | \
	grep SONAME | grep -o 'libcapstone[.a-z0-9]*')

LIBS = $(MODULE_LIBS) -liberty -pthread
STATIC_LIBS = $(MODULE_STATIC_LIBS) -liberty -pthread
# make 4.4 would hand these to the very commands that work them out, if the environment has such names.
unexport LIBS STATIC_LIBS
TRACEEVENT_PLUGINS = $(TRACEEVENT_LIBDIR)/traceevent/plugins

FOUND_LIBRARIES := $(BUILD)/obj/found-libraries
$(FOUND_LIBRARIES): core/packaging/libraries.mk | $(DEPS_FIRST)
	@PKG_CONFIG='$(PKG_CONFIG)' core/packaging/check-libraries '$(ALL_MODULES)' $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
	@mkdir -p $(@D) && touch $@

# A program of one call into each library. It holds none of our code, so a fault of ours can never
# pass for a lack of the system's.
STATIC_TRIAL_CALLS := dwarf_begin_elf elf_begin btf__parse_raw_split tracefs_tracing_dir tep_alloc cs_open \
	libdeflate_crc32 ZSTD_decompress lzma_code cplus_demangle_v3
TRY_STATIC_LINK = echo 'int main(void) { return 0; }' | LC_ALL=C $(LINK_STATIC) -xc - -xnone \
	$(addprefix -u ,$(STATIC_TRIAL_CALLS)) $(GROUPED_STATIC_LIBS) -o $(BUILD)/obj/static-trial
