/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The search for one source line's places, which statements.c and stand_ins.c share. */
#pragma once

#include "resolve/place/outline.h"

struct line_search {
	struct resolver *resolver;
	struct target *target;
	const struct line_rows *rows; /* all those of the line's file, or of its function */
	unsigned int line;	      /* the one that was asked for */
	struct spots *spots;	      /* found so far */
	/* These three are sets of function copies. */
	struct map merging_hosts; /* hosts in which one of LLVM's merged copies has a start */
	struct map cut_off;	  /* those in which no earlier line is sure to lead to this one */
	struct map placed;	  /* those that have been dealt with */
	const struct function_copy *function; /* any one copy of the line's function, or NULL */
	bool is_marked;			      /* gcc has marked the line in some copy */
};

/* A spot for the line in the copy @owner, complete but for its address and view. */
struct spot line_spot(const struct line_search *search, const struct function_copy *owner);
/*
 * Adds spots at the starts of @line, in each copy that is not yet placed. @line is either the one
 * that was asked for, or a candidate to stand in for it.
 */
void add_spots_of_line(struct line_search *search, unsigned int line);
/*
 * False if the copy is placed already. Also false if it is one of LLVM's merged copies, which
 * is only a piece of a call, or if such a copy in the same host has the line's code and so
 * counts for it.
 */
bool may_need_stand_in(const struct line_search *search, const struct function_copy *copy);
/* Adds spots for the copies in which the line has left no code, and warns if some get none. */
void add_stand_ins(struct line_search *search);
