/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running kernel's symbols, and which of them it lets nobody probe. */
#pragma once

#include "program/elf/symbols.h"

struct listed_module {
	const char *name;
	struct symbols symbols; /* a slice of all */
};

struct kallsyms {
	struct arena *arena;
	struct symbols all; /* a symbol's file is its module */
	struct symbols core;
	struct VEC(struct listed_module) modules;
	bool is_hidden; /* the addresses are made up, and only their order is true */
	vaddr_t text, text_end;
	struct range per_cpu;
	struct ranges blacklist;
	struct map blacklisted_names, traceable;
	bool has_limits;
};

err_t kallsyms_read(struct arena *arena, struct kallsyms *kallsyms);
void kallsyms_parse(struct arena *arena, char *text, struct kallsyms *kallsyms);
/* NULL if it is not loaded. */
struct symbols *kallsyms_module(struct kallsyms *kallsyms, const char *name);
/* How many symbols have that name, in @module or with NULL, anywhere. */
size_t kallsyms_count(struct kallsyms *kallsyms, const char *module, const char *name);
bool kallsyms_is_per_cpu(struct kallsyms *kallsyms, const char *name);
/* Why the kernel would refuse a probe in the function that @aliases name, or NULL. */
const char *kallsyms_refusal(struct kallsyms *kallsyms, const char *tracefs,
			     const struct symbol_refs *aliases, vaddr_t running_address);
