/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Source files, and the line-table rows that come from them. For use within resolve/ only. */
#pragma once

#include "resolve/spot.h"

/*
 * Reads the file that DWARF calls @path, with line 1 at index 0. It is sought in the user's source
 * directory, then at its own path, and last on a debuginfod server.
 */
err_t read_source(struct resolver *resolver, struct target *target, const char *path,
		  struct strings *lines);
/* The same, but it downloads nothing. */
bool read_local_source(struct resolver *resolver, struct target *target, const char *path,
		       struct strings *lines);

/* One function as written, with the rows of all its copies. */
struct written_function {
	struct target *target;
	const char *name;
	struct source_place place;
	unsigned int last_line;
	struct line_rows rows;
};

struct written_functions VEC(struct written_function);

/*
 * The functions in the source that the subject's spots are copies of. There can be several, such as
 * overloads, or static functions of one name. Fails if DWARF describes none.
 */
err_t find_written_functions(struct resolver *resolver, struct subject *subject,
			     struct written_functions *functions);
/*
 * The rows of the source file whose path ends with @name, in the first target that has any. Fails
 * if there is no such file, or if @name fits several.
 */
err_t find_file_rows(struct resolver *resolver, const char *name, struct target **target,
		     struct line_rows *rows);

/* Whether the function is written within another, as a lambda or a Go closure is. */
bool is_closure(const struct function_copy *copy);

/* Saves row_owner() from listing a function's inlined copies for each row. It starts zeroed. */
struct owner_cache {
	const struct function_copy *function;
	struct VEC(struct declared_copy) declared;
};

struct declared_copy {
	const struct function_copy *copy;
	struct source_place place;
};

/*
 * The row's owner: the copy of the function in whose text the row's line is written. NULL if DWARF
 * describes no function at the row's address.
 */
const struct function_copy *row_owner(struct target *target, const struct line_row *row,
				      struct owner_cache *cache);

/*
 * Adds the spots at which an execution of @line begins, given the rows of its file or function.
 * statements.c has the method.
 */
void add_line(struct resolver *resolver, struct target *target, const struct line_rows *rows,
	      unsigned int line, struct spots *spots);
