/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside resolve/: one source line, on its way to becoming spots. */
#pragma once

#include "resolve/place/outline.h"

struct line_search {
	struct resolver *resolver;
	struct target *target;
	const struct line_rows *rows; /* of its file or its function */
	unsigned int line;
	struct spots *spots;
	struct map merging_hosts; /* the functions in which a merged copy has the line's code */
	struct map cut_off;	  /* the copies in which no earlier line is sure to lead to it */
	struct map placed;	  /* the copies of its function that have been dealt with */
	const struct function_copy *function; /* one of them */
	bool is_marked;			      /* by gcc, in one of them */
};

/* A spot that still lacks its address. */
struct spot line_spot(const struct line_search *search, const struct function_copy *owner);
/* Probes the line where @line begins, which is itself or a stand-in, in each copy not yet placed.
 */
void add_rows_of_line(struct line_search *search, unsigned int line);
/* It has no spot yet, is a whole call, and no merged copy beside it has the line. */
bool may_need_stand_in(const struct line_search *search, const struct function_copy *copy);
/* For the copies in which the line has left no code. */
void add_stand_ins(struct line_search *search);
