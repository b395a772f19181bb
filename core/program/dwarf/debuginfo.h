/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What DWARF says of functions, source lines and variables. Units are parsed only when a question
 * needs them. No libdw type is visible outside this folder.
 */
#pragma once

#include "base/map.h"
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
	const void *function;		    /* the origin's DIE, the same for all copies */
	const struct function_copy *parent; /* what it is inlined in; NULL if out of line */
	vaddr_t entry;
	unsigned int view; /* which of the rows at the entry's address is the entry */
	struct ranges ranges;
	enum language_id language;
	unsigned int rustc_version; /* the 95 of 1.95; 0 from any other compiler */
	/* DW_AT_entry_pc gives the entry. Otherwise it is only where the copy's code starts. */
	bool has_marked_entry;
	bool is_external; /* the function is not static */
	bool is_wrapper;  /* an inline function that calls its namesake, as _FORTIFY_SOURCE adds */
	bool is_rejoined_part;	 /* the later half of a split function or coroutine, inlined back */
	bool is_trampoline;	 /* generated only to pass a call on, as Go's wrappers are */
	bool has_own_convention; /* the compiler says that it changed the parameters */
	bool is_from_gcc;
	bool forgoes_tracking; /* built with -fno-var-tracking */
	bool is_nested;	  /* written within another function: a lambda, or a local class's method */
	bool lacks_types; /* assembler or -g1: it only seems to take and return nothing */
	struct function_die *source; /* private to program/dwarf/ */
};

struct function_copies VEC(const struct function_copy *);

/* @debug holds the DWARF of @binary, and may be the same file. */
err_t debuginfo_open(const struct binary *binary, const struct binary *debug, struct frames *frames,
		     struct debuginfo **debuginfo);
/* Makes lookups use libdw alone, without the skimmer or the sieve. It is the tests' oracle. */
void debuginfo_use_plain_walk(struct debuginfo *debuginfo);
/* What could not be read so far, or NULL. */
const char *debuginfo_damage(const struct debuginfo *debuginfo);

/* False if no unit comes from clang or rustc. The first call searches all the strings. */
bool debuginfo_may_be_from_llvm(struct debuginfo *debuginfo);

/*
 * The copies of all functions whose name, without template arguments, or whose linkage
 * name is @identifier.
 */
struct function_copies debuginfo_named(struct debuginfo *debuginfo, const char *identifier);
/* The same, but it may leave out those whose name is mangled as C++ and lacks the word @scope. */
struct function_copies debuginfo_named_in(struct debuginfo *debuginfo, const char *identifier,
					  const char *scope);
/* Whether there is a definition of that name, even one without code. */
bool debuginfo_defines(struct debuginfo *debuginfo, const char *identifier);

struct function_names {
	const char *name, *linkage_name; /* the second may be NULL */
	const void *origin;		 /* as function_copy.function */
};

struct name_test {
	/* It must give the same answer for the same names. */
	bool (*passes)(const struct function_names *names, void *data);
	void *data;
	const char *scope; /* a C++ scope that all the wanted functions are within; may be NULL */
	size_t enough;	   /* the search may end once it has that many copies; 0 for never */
};

/* The copies of all functions whose names pass @test. */
struct function_copies debuginfo_matching(struct debuginfo *debuginfo,
					  const struct name_test *test);
/* All the copies of that one function, and not of others that have its name. */
struct function_copies copies_of_same_function(const struct function_copy *copy);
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

/* The name with its namespaces and classes, for a function that has no linkage name. */
const char *qualified_name_of_copy(const struct function_copy *copy);
/* The same from its struct function_names, whatever its language. */
const char *scoped_name(struct arena *arena, struct debuginfo *debuginfo, const void *origin,
			const char *name);
/* Whether the out-of-line function that holds the copy appears to be optimised. */
bool copy_is_optimised(const struct function_copy *copy);

struct source_place {
	const char *path; /* or NULL */
	unsigned int line;
};

/* Where the function is written. The path is NULL if that is not known. */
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

/* The function's rows that start a statement, in address order. */
struct line_rows statement_rows(const struct function_copy *function);
/* The line of the instruction at @address, which is in the function. Zeroes if it has none. */
struct source_place line_at(const struct function_copy *function, vaddr_t address);
/* All of the function's rows. The line is 0 for code that belongs to none. */
struct line_rows all_line_rows(const struct function_copy *function);
/*
 * A line that only calls an inlined function may have no row of its own. This makes up rows for
 * such calls: one at the entry of each inlined copy, with the line of its call.
 */
struct line_rows inlined_call_rows(const struct function_copy *function);
/* Only for speed: reads at once, in parallel, what statement_rows() will need for these. */
void prepare_statement_rows(const struct function_copies *functions);
/* The rows of all source files whose path ends with @tail. */
struct line_rows debuginfo_file_rows(struct debuginfo *debuginfo, const char *tail);
/* The address by which the prologue has stored the parameters, or 0. */
vaddr_t prologue_end_of_copy(const struct function_copy *function);

/* A place from which variables are looked up. locations.c explains views. */
struct code_point {
	const struct function_copy *copy;
	vaddr_t address;
	unsigned int view;
	unsigned int line;		/* locals declared later are not in scope; 0 if not known */
	unsigned int implicit_pointers; /* how many have been followed to get here */
};

/* Parameters in order, then locals; a name that is hidden here appears once, as the inner one. */
struct variables debuginfo_variables(struct arena *arena, const struct code_point *point);
/* The parameters and the result of the function, with their locations at @point. */
struct prototype debuginfo_prototype(struct arena *arena, const struct code_point *point);
/*
 * The global variables of the function's own unit. With @name it gives only those of that name, and
 * looks for an external one in the other units if its own has none.
 */
struct variables debuginfo_globals(struct arena *arena, const struct code_point *point,
				   const char *name);
/*
 * The type or enumerator of that name, from the unit of @near if that has one, and otherwise from
 * any. @near may be NULL.
 */
struct named_type debuginfo_find_name(struct debuginfo *debuginfo, const struct function_copy *near,
				      const struct type_query *query);

/* The types that a Go program describes at run time. */
struct go_types {
	struct debuginfo *debuginfo;
	struct enumerators
		names; /* in the order of their values: the descriptors' link addresses */
	struct map by_name;
};

/* @first is where the descriptors begin. */
const struct go_types *debuginfo_go_types(struct debuginfo *debuginfo, vaddr_t first);
/* With the address of its descriptor as the value. */
struct named_type go_type_named(const struct go_types *types, const char *name);

/* The parts of the function in which the variable has a location that @is_usable. */
typedef bool variable_test_fn(const struct variable *variable, const void *data);
struct ranges debuginfo_availability(struct arena *arena, const struct code_point *point,
				     const struct variable *variable, variable_test_fn *is_usable,
				     const void *data);
