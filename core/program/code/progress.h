/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inside code/: whether an execution of the construct has begun, at each basic block. */
#pragma once

#include "program/code/survey.h"

/* Different paths to a block give it several at once. */
enum progress {
	FRESH = 1 << 0, /* none has begun in this turn */
	BEGUN = 1 << 1,
	LEFT = 1 << 2,	    /* one has, and other code has run since */
	UNWINDING = 1 << 3, /* only landing pads lead here, and they go on with whatever threw */
};

/* Fills in each share's in and out. To be called again when other blocks count. */
void propagate_progress(struct survey *survey);
/* What an edge brings. Nothing, for a back edge. */
unsigned int progress_along(const struct survey *survey, const struct block *from,
			    const struct block *to);

/* Whether an execution can begin in the block. */
static inline bool comes_first(const struct share *share)
{
	return share->counts && (share->in & FRESH);
}
