/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What DWARF says of functions, lines and variables. No libdw type leaves this folder. */
#pragma once

#include "model/location.h"
#include "program/dwarf/frames.h"

struct debuginfo;

enum language_id {
	LANGUAGE_UNKNOWN,
	LANGUAGE_C, /* and whatever else does not unwind or move its stack */
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
};

/* One copy of a function's code: out of line, or inlined. */
struct function_copy {
	struct debuginfo *debuginfo;
	const char *name;
	const char *linkage_name;	    /* or NULL */
	const void *function;		    /* the same for all copies of one function */
	const struct function_copy *parent; /* what it is inlined in; NULL if out of line */
	vaddr_t entry;
	unsigned int view; /* which of the statements that share the entry's address */
	struct ranges ranges;
	enum language_id language;
	bool has_marked_entry; /* or else the entry is only where its code starts in the file */
	bool is_external;
	bool is_wrapper; /* an inline function that calls its namesake, as _FORTIFY_SOURCE adds */
	bool is_rejoined_part;	 /* the later half of a split function or coroutine, inlined back */
	bool is_trampoline;	 /* generated only to pass a call on, as Go's wrappers are */
	bool has_own_convention; /* the compiler says that it changed the parameters */
	bool is_from_gcc;
	bool forgoes_tracking; /* built with -fno-var-tracking */
	bool is_nested;	  /* written within another function: a lambda, or a local class's method */
	bool lacks_types; /* assembler or -g1: it only seems to take and return nothing */
	struct function_die *source;
};

struct function_copies VEC(const struct function_copy *);

/* @debug holds the DWARF of @binary, and may be the same file. */
err_t debuginfo_open(const struct binary *binary, const struct binary *debug, struct frames *frames,
		     struct debuginfo **debuginfo);
/* Uses libdw alone, without the skimmer or its filters: the oracle of the tests. */
void debuginfo_use_plain_walk(struct debuginfo *debuginfo);
/* What could not be read so far, or NULL. */
const char *debuginfo_damage(const struct debuginfo *debuginfo);

/* False if no unit comes from clang or rustc. The first call searches all the strings. */
bool debuginfo_may_be_from_llvm(struct debuginfo *debuginfo);

/* Functions whose name, less template arguments, or whose linkage name is @identifier. */
struct function_copies debuginfo_named(struct debuginfo *debuginfo, const char *identifier);
/* Whether debuginfo_named() has met a definition of that name, even one without code. */
bool debuginfo_defines(const struct debuginfo *debuginfo, const char *identifier);
typedef bool name_test_fn(const char *name, const char *linkage_name, void *data);
struct function_copies debuginfo_matching(struct debuginfo *debuginfo, name_test_fn *test,
					  void *data);
/* The out-of-line function at @address, or NULL. */
const struct function_copy *debuginfo_function_at(struct debuginfo *debuginfo, vaddr_t address);
/* Whether the unit that holds this copy has a definition of that name, even one without code. */
bool unit_of_copy_defines(const struct function_copy *copy, const char *name);
/* Everything inlined in an out-of-line function, outer copies first. */
struct function_copies copies_inlined_in(const struct function_copy *function);

static inline const struct function_copy *outermost_copy(const struct function_copy *copy)
{
	while (copy->parent)
		copy = copy->parent;
	return copy;
}

/* With its namespaces and classes, for a function that has no linkage name. */
const char *qualified_name_of_copy(const struct function_copy *copy);
bool copy_is_optimised(const struct function_copy *copy);

struct source_place {
	const char *path; /* or NULL */
	unsigned int line;
};

struct source_place declaration_of_copy(const struct function_copy *copy);
/* Where an inlined copy is called. Its line is 0 if the copy stands for several calls. */
struct source_place call_site_of_copy(const struct function_copy *copy);
/* The code of the block in which that line of the copy declares a variable, if it does. */
struct ranges declaring_scope(struct arena *arena, const struct function_copy *copy,
			      unsigned int line);
/* The file that was compiled, or NULL. */
const char *unit_name_of_copy(const struct function_copy *copy);

/* A row of the line table that starts a statement, or that has instructions. */
struct line_row {
	vaddr_t address;
	const char *path;
	unsigned int line, column, view;
	bool is_statement, ends_prologue;
	bool is_mark; /* gcc's mark of where a statement begins, with no instruction of its own */
	const struct function_copy *called; /* see inlined_call_rows() */
};

struct line_rows VEC(struct line_row);

/* Those that start a statement, in address order. */
struct line_rows statement_rows(const struct function_copy *function);
/* Also the others, whose line is 0 for code that belongs to none. */
struct line_rows all_line_rows(const struct function_copy *function);
/*
 * A line need have no row of its own for a call that is inlined. These are made up for it: one at
 * the entry of each inlined copy, under the line of its call.
 */
struct line_rows inlined_call_rows(const struct function_copy *function);
/* Only for speed: reads at once, in parallel, what statement_rows() will need for these. */
void prepare_statement_rows(const struct function_copies *functions);
/* The rows of all source files whose path ends with @tail. */
struct line_rows debuginfo_file_rows(struct debuginfo *debuginfo, const char *tail);
/* Where the parameters have been stored, or 0. */
vaddr_t prologue_end_of_copy(const struct function_copy *function);

/* A place from which variables are looked up. locations.c explains views. */
struct code_point {
	const struct function_copy *copy;
	vaddr_t address;
	unsigned int view;
	unsigned int line; /* locals declared later are not in scope; 0 if not known */
};

/* Parameters in order, then locals; a name that is hidden here appears once, as the inner one. */
struct variables debuginfo_variables(struct arena *arena, const struct code_point *point);
struct prototype debuginfo_prototype(struct arena *arena, const struct code_point *point);
/* Those of the function's own unit; with @name, that one only, from any unit if need be. */
struct variables debuginfo_globals(struct arena *arena, const struct code_point *point,
				   const char *name);
/* The parts of the function in which the variable has a location that @is_usable. */
typedef bool variable_test_fn(const struct variable *variable, const void *data);
struct ranges debuginfo_availability(struct arena *arena, const struct code_point *point,
				     const struct variable *variable, variable_test_fn *is_usable,
				     const void *data);
