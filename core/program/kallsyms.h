/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running kernel's symbols, from /proc/kallsyms, and the functions where it refuses kprobes. */
#pragma once

#include "program/elf/symbols.h"

struct listed_module {
	const char *name;
	struct symbols symbols; /* a slice of all */
};

struct kallsyms {
	struct arena *arena;
	struct symbols all;  /* a symbol's file is its module */
	struct symbols core; /* the slice of all that is in no module */
	struct VEC(struct listed_module) modules;
	/*
	 * The kernel showed us only zeros for addresses, as it does to unprivileged users. The
	 * addresses here are then made up, and keep only the order of the listing.
	 */
	bool is_hidden;
	vaddr_t text, text_end; /* _text and _etext */
	struct range per_cpu;	/* from __per_cpu_start to __per_cpu_end */
	/* The rest is read by the first call of kallsyms_refusal(), which sets has_limits. */
	struct ranges blacklist;
	struct map blacklisted_names, traceable; /* sets of names */
	bool has_limits;
};

err_t kallsyms_read(struct arena *arena, struct kallsyms *kallsyms);
/* @text is cut up in place, and the symbols' names point into it. */
void kallsyms_parse(struct arena *arena, char *text, struct kallsyms *kallsyms);
/* A module's symbols, or NULL if it is not loaded. */
struct symbols *kallsyms_module(struct kallsyms *kallsyms, const char *name);
/* How many symbols have that name, in @module or with NULL, anywhere. */
size_t kallsyms_count(struct kallsyms *kallsyms, const char *module, const char *name);
bool kallsyms_is_per_cpu(struct kallsyms *kallsyms, const char *name);
/*
 * Why the kernel would refuse a probe in the function that @aliases name, or NULL. @tracefs is its
 * mount point, or NULL. If @running_address is 0, the blacklist is checked by name.
 */
const char *kallsyms_refusal(struct kallsyms *kallsyms, const char *tracefs,
			     const struct symbol_refs *aliases, vaddr_t running_address);
