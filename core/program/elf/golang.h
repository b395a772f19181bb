/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the Go linker leaves in a file, even a stripped one: its version and its functions. */
#pragma once

#include "program/elf/symbols.h"

struct function_table;

/*
 * The minor version of the Go that built the file, such as 19 for go1.19; 0 if it is not Go. Where
 * the version cannot be read, the answer is a guess: 12 without .go.buildinfo, else 18.
 */
unsigned int go_version(const struct binary *binary);
/* Adds a symbol for each function in the runtime's function table, if the file has one. */
void symbols_read_go(struct symbols *symbols, const struct binary *binary);

/* Opens that table for go_function_at(). NULL if there is none. */
const struct function_table *go_table_open(struct arena *arena, const struct binary *binary);

struct go_function {
	uint64_t frame_size; /* of its parameters and results, in its caller's frame */
	bool is_wrapper;     /* the compiler made it, to pass calls on to another function */
	bool is_assembly, has_inlined_calls;
};

/* False if no function starts at @entry, or if @table is NULL or from before Go 1.16. */
bool go_function_at(const struct function_table *table, vaddr_t entry,
		    struct go_function *function);

struct go_stack_frame {
	uint64_t size;	   /* how far the stack pointer is below where it was at the entry */
	bool is_outermost; /* nothing has called it */
};

/* False if @address is in no function of the table, or in one that moves to another stack. */
bool go_frame_at(const struct function_table *table, vaddr_t address, struct go_stack_frame *frame);

/*
 * Go compiles a generic function once for each "shape", a class of types with the same underlying
 * type. That code takes a hidden parameter, a dictionary that describes the actual types.
 */
enum go_generic_kind {
	GO_NOT_GENERIC,	   /* or a closure, which has its dictionary from the function around it */
	GO_SHAPE_FUNCTION, /* main.Max[go.shape.int] */
	GO_SHAPE_METHOD,   /* main.(*List[go.shape.int]).Push */
	GO_INSTANTIATION,  /* main.Max[int]: a wrapper that passes the dictionary */
};

/*
 * Classifies a function by its symbol. Before Go 1.21 the runtime's table writes [...] for any type
 * arguments, and such a name counts as a shape's.
 */
enum go_generic_kind go_generic_kind(const char *name);
