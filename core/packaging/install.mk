# Installing and packaging.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
PLUGINDIR ?= $(LIBDIR)/traceevent/plugins
LDCONFIG ?= ldconfig
# Programs that are linked with pkg-config's flags must find the shared library when they run.
# The loader looks below /usr by itself.
RPATH_FLAG ?= $(if $(filter /usr/lib%,$(LIBDIR)),,-Wl,-rpath,$${libdir})

PACKAGING := core/packaging
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# MODE:FROM:TO
INSTALLED := 755:$(BUILD)/sdtprobe:$(BINDIR)/sdtprobe \
	644:$(BUILD)/libsdtprobe.a:$(LIBDIR)/libsdtprobe.a \
	755:$(BUILD)/$(SONAME):$(LIBDIR)/$(SONAME) \
	644:$(BUILD)/plugins/plugin_sdtprobe.so:$(PLUGINDIR)/plugin_sdtprobe.so \
	644:include/sdtprobe.h:$(PREFIX)/include/sdtprobe.h \
	644:$(BUILD)/libsdtprobe.pc:$(LIBDIR)/pkgconfig/libsdtprobe.pc \
	644:$(BUILD)/libsdtprobe.3:$(DATADIR)/man/man3/libsdtprobe.3 \
	$(foreach page,sdtprobe.1 trace-cmd-probe.1,644:Documentation/$(page):$(DATADIR)/man/man1/$(page)) \
	644:$(PACKAGING)/completion.bash:$(DATADIR)/bash-completion/completions/sdtprobe \
	644:$(PACKAGING)/completion.zsh:$(DATADIR)/zsh/site-functions/_sdtprobe \
	$(foreach page,$(wildcard Documentation/*.md Documentation/*.png),644:$(page):$(DATADIR)/doc/sdtprobe/$(notdir $(page)))
part = $(word $(1),$(subst :, ,$(2)))

DEVELOPMENT_LINK := "$(DESTDIR)$(LIBDIR)/libsdtprobe.so"
# A package's own scripts see to the loader's cache, and a user without root has none.
UPDATE_LOADER_CACHE := $(if $(DESTDIR)$(SUDO),true,$(LDCONFIG) || true)
DISPATCHER := "$(DESTDIR)$(BINDIR)/trace-cmd"
IS_OURS := grep -qsa "sdtprobe's dispatcher" $(DISPATCHER)

.PHONY: install uninstall deb deps deps-build
all: $(BUILD)/example $(BUILD)/libsdtprobe.3

$(BUILD)/example: $(BUILD)/obj/Documentation/example.o $(BUILD)/libsdtprobe.a
	@echo "  LINK    $@"
	@$(LINK) $^ $(LIBS) -o $@

# The page shows the very example that is compiled.
$(BUILD)/libsdtprobe.3: Documentation/libsdtprobe.3.in Documentation/example.c
	@mkdir -p $(@D)
	@sed -e 1d -e 's/\\/\\e/g' Documentation/example.c | expand -t 4 | sed -e '/^@EXAMPLE@/{r /dev/stdin' -e 'd}' $< >$@

# make would take such a folder for two, and write to both.
CHECK_FOLDERS = $(foreach name,PREFIX BINDIR LIBDIR DATADIR PLUGINDIR, \
	$(if $(word 2,$(subst :, ,$($(name)))),$(error $(name) may not hold a blank or a colon)))

install: all ## into PREFIX (/usr/local), below DESTDIR
	@$(CHECK_FOLDERS)
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@RPATH_FLAG@|$(RPATH_FLAG)|; s|@STATIC_LIBS@|$(STATIC_LIBS)|' \
		$(PACKAGING)/libsdtprobe.pc.in >$(BUILD)/libsdtprobe.pc
	@$(foreach file,$(INSTALLED),install -vDm $(call part,1,$(file)) $(call part,2,$(file)) \
		"$(DESTDIR)$(call part,3,$(file))" &&) true
	@ln -sfv $(SONAME) $(DEVELOPMENT_LINK)
	@$(UPDATE_LOADER_CACHE)
	@if [ -e $(DISPATCHER) ] && ! $(IS_OURS); then \
		echo "The real trace-cmd is at $(DISPATCHER), and was left alone: 'trace-cmd probe' is not installed."; \
		echo "Use sdtprobe, another PREFIX that is earlier on PATH, or make deb."; \
	else install -vDm 755 $(BUILD)/trace-cmd $(DISPATCHER); fi
	@echo "For readable recordings, the reader must find the plugin: sdtprobe --features says how."

uninstall: ## remove what install put there
	@$(CHECK_FOLDERS)
	@rm -fv $(foreach file,$(INSTALLED),"$(DESTDIR)$(call part,3,$(file))") $(DEVELOPMENT_LINK)
	@$(UPDATE_LOADER_CACHE)
	@if $(IS_OURS); then rm -v $(DISPATCHER); fi
	@rmdir "$(DESTDIR)$(DATADIR)/doc/sdtprobe" 2>/dev/null || true

deb: all ## a Debian package, in build/
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(abspath $(BUILD))/deb/debian/sdtprobe PREFIX=/usr PLUGINDIR=$(TRACEEVENT_PLUGINS) >/dev/null
	$(PACKAGING)/make-deb $(BUILD) $(VERSION)

APT_INSTALL := $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends
deps-build: ## the Debian packages that building needs
	$(SUDO) apt-get update
	$(APT_INSTALL) $(shell sed 's/#.*//' $(PACKAGING)/packages)

deps: deps-build ## and those for the demo, the tests and the linters
	$(APT_INSTALL) $(shell sed 's/#.*//' tests/packages)
