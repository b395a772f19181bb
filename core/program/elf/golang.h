/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the Go linker leaves in a file, even a stripped one. */
#pragma once

#include "program/elf/symbols.h"

struct function_table;

/* The minor version of the Go that built the file, such as 19; 0 if none did. */
unsigned int go_version(const struct binary *binary);
/* The runtime's own function table, in the formats of Go 1.2 and later. */
void symbols_read_go(struct symbols *symbols, const struct binary *binary);

/* The runtime's table of functions, which stripping leaves in place. NULL if there is none. */
const struct function_table *go_table_open(struct arena *arena, const struct binary *binary);

struct go_function {
	uint64_t frame_size; /* of its parameters and results, in its caller's frame */
	bool is_wrapper, is_assembly, has_inlined_calls;
};

/* False if no function starts at @entry, or if @table is NULL or from before Go 1.16. */
bool go_function_at(const struct function_table *table, vaddr_t entry,
		    struct go_function *function);

/* A generic function is compiled once for each shape of its types, and takes a dictionary of them.
 */
enum go_generic_kind {
	GO_NOT_GENERIC, /* or a closure, which has its dictionary from the function around it */
	GO_SHAPE_FUNCTION,
	GO_SHAPE_METHOD,
	GO_INSTANTIATION, /* a wrapper for one list of types */
};

/* Before Go 1.21 the runtime's table has [...] for any types. Such a name counts as a shape's. */
enum go_generic_kind go_generic_kind(const char *name);
