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
	/* The rest is read when kallsyms_refusal() first needs it. */
	struct ranges blacklist;
	struct map blacklisted_names, traceable, traceable_in_modules; /* sets of names */
	bool has_limits, has_module_limits;
};

err_t kallsyms_read(struct arena *arena, struct kallsyms *kallsyms);
/* @text is cut up in place, and the symbols' names point into it. */
void kallsyms_parse(struct arena *arena, char *text, struct kallsyms *kallsyms);
/* A module's symbols, or NULL if it is not loaded. */
struct symbols *kallsyms_module(struct kallsyms *kallsyms, const char *name);
/* How many symbols have that name, in @module or with NULL, anywhere. */
size_t kallsyms_count(struct kallsyms *kallsyms, const char *module, const char *name);
bool kallsyms_is_per_cpu(struct kallsyms *kallsyms, const char *name);

struct refusal_query {
	struct symbol_refs aliases; /* of the function */
	vaddr_t running_address;    /* if it is 0, the blacklist is checked by name */
	bool is_in_module;
	const char *tracefs;  /* its mount point, or NULL */
	const char *build_id; /* of the running kernel, or NULL */
};

/* Why the kernel would refuse a probe in a function, or NULL. */
const char *kallsyms_refusal(const struct context *context, struct kallsyms *kallsyms,
			     const struct refusal_query *query);
