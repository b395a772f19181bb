// SPDX-License-Identifier: LGPL-2.1-or-later
/* One pass in reverse postorder is enough, since back edges are left out. */
#include "program/code/progress.h"

/* Marks say themselves where an execution begins, however the loops lie. */
static bool restarts_at(const struct survey *survey, const struct block *header)
{
	return share_of(survey, header)->heads_turns && !survey->is_marked;
}

unsigned int progress_along(const struct survey *survey, const struct block *from,
			    const struct block *to)
{
	if (is_back_edge(from, to))
		return 0;
	/* What comes after a loop around the construct was sunk out of it. */
	for (const struct block *loop = from->loop; loop && !is_in_loop(to, loop);
	     loop = loop->outer)
		if (restarts_at(survey, loop))
			return LEFT;
	return share_of(survey, from)->out;
}

static unsigned int progress_into(const struct survey *survey, const struct block *block)
{
	unsigned int progress = 0;

	if (share_of(survey, block)->is_rotated)
		return LEFT;
	if (block == survey->graph->entry || restarts_at(survey, block))
		return FRESH;
	vec_each(before, &block->predecessors)
		progress |= progress_along(survey, *before, block);
	if (progress & ~UNWINDING)
		return progress & ~UNWINDING;
	/* A destructor's copy, say, may be nowhere but on the unwinder's path. */
	return vec_find(each, &survey->holding, (*each)->counts && (*each)->block->is_from_entry)
		       ? UNWINDING
		       : FRESH;
}

static bool ends_in_foreign_work(const struct survey *survey, const struct share *share)
{
	for (const struct instruction *after = share->block->last + 1; after > share->block->first;
	     after--)
		if (instruction_weight(survey, after - 1) >= WEIGHT_STORE)
			return !is_own(share, after - 1);
	return false;
}

void propagate_progress(struct survey *survey)
{
	vec_each(block, &survey->graph->order) {
		struct share *share = share_of(survey, *block);

		share->out = share->in = progress_into(survey, *block);
		if (share->counts)
			share->out = BEGUN;
		/* Another copy's mark is another execution, and its mere code may be the same one.
		 */
		if ((share->has_sibling || share->has_fragment) && !share->has_start)
			share->out = survey->is_marked ? LEFT : BEGUN;
		else if ((share->out & BEGUN) && survey->construct->may_be_unrolled &&
			 ends_in_foreign_work(survey, share))
			share->out = (share->out & ~BEGUN) | LEFT;
	}
}
