/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Whether an execution of the construct has begun, at each basic block. For use
 * within program/starts/ only.
 */
#pragma once

#include "program/starts/survey.h"

/* The state on one path. A block has the set of the states of all the paths that lead to it. */
enum progress {
	FRESH = 1 << 0,	    /* no execution has begun in this turn */
	BEGUN = 1 << 1,	    /* one has begun, and may still be under way */
	LEFT = 1 << 2,	    /* one has begun, and other code has done work since */
	UNWINDING = 1 << 3, /* only landing pads lead here, and they go on with whatever threw */
};

/* Fills in each share's in and out. Call it again after changing which blocks count. */
void propagate_progress(struct survey *survey);
/* The states in which control takes this edge. The set is empty for a back edge. */
unsigned int progress_along(const struct survey *survey, const struct block *from,
			    const struct block *to);

/* Whether an execution can begin in the block. */
static inline bool comes_first(const struct share *share)
{
	return share->counts && (share->in & FRESH);
}
