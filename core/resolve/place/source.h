/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/ and browse/: source files and the rows that come from them. */
#pragma once

#include "resolve/spot.h"

/* The lines of the file, from index 0 for line 1. */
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

err_t find_written_functions(struct resolver *resolver, struct subject *subject,
			     struct written_functions *functions);
/* The rows of the one source file that @name ends the path of. */
err_t find_file_rows(struct resolver *resolver, const char *name, struct target **target,
		     struct line_rows *rows);

/* A lambda or its like: written within another function. */
bool is_closure(const struct function_copy *copy);

/* Remembers the inlined copies of the function that was last asked about. */
struct owner_cache {
	const struct function_copy *function;
	struct VEC(struct declared_copy) declared;
};

struct declared_copy {
	const struct function_copy *copy;
	struct source_place place;
};

/* The copy of the function in whose text the row's line lies, or NULL. */
const struct function_copy *row_owner(struct target *target, const struct line_row *row,
				      struct owner_cache *cache);

/* Adds the spots where an execution of the line begins, chosen among @rows. */
void add_line(struct resolver *resolver, struct target *target, const struct line_rows *rows,
	      unsigned int line, struct spots *spots);
