// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Works out, for each block, whether an execution of the construct has begun on the way there. This
 * is step 3 in executions.c.
 *
 * A construct often has several counting blocks on one path, and only the first may get a probe.
 * For the line "x = a ? f() : g();", with another way into its last block:
 *
 *	block	counts	reached from	in		out
 *	A	yes	the entry	FRESH		BEGUN	tests a
 *	B	yes	A		BEGUN		BEGUN	calls f()
 *	C	yes	A		BEGUN		BEGUN	calls g()
 *	E	no	the entry	FRESH		FRESH	other code
 *	D	yes	B, C, E		FRESH|BEGUN	BEGUN	stores x
 *
 * A is a start, since every path comes to it fresh, and B and C are not. D is what executions.c
 * calls joined: an execution begins there only if control comes from E.
 *
 * This is a forward data-flow analysis. The state is FRESH at the entry and at the head of each
 * loop around the construct, a counting block makes it BEGUN, and a block gets the union of what
 * its edges bring. Back edges bring nothing, so one pass in reverse postorder is enough.
 */
#include "program/starts/progress.h"

/*
 * Whether each turn of this loop begins fresh. Not if gcc has marked the construct, since its marks
 * say where executions begin, however the loops lie.
 */
static bool restarts_at(const struct survey *survey, const struct block *header)
{
	return share_of(survey, header)->heads_turns && !survey->is_marked;
}

unsigned int progress_along(const struct survey *survey, const struct block *from,
			    const struct block *to)
{
	if (is_back_edge(from, to))
		return 0;
	/*
	 * Code of the construct that comes after a loop around it was sunk out of that loop. It
	 * finishes the last turn's execution, and must not seem to begin another.
	 */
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
	/*
	 * No path from the entry leads here, so this is a landing pad or follows one. It only
	 * finishes an execution that threw, unless the construct counts nowhere else, as with a
	 * destructor that is inlined only on the unwinder's path.
	 */
	return vec_find(each, &survey->holding, (*each)->counts && (*each)->block->is_from_entry)
		       ? UNWINDING
		       : FRESH;
}

/* Whether the block's last store, call or branch belongs to other code. */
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
		/*
		 * Among marks, another copy's begins a different call, which ends this one. Without
		 * marks, another copy's code may be the first part of this very call.
		 */
		if ((share->has_sibling || share->has_fragment) && !share->has_start)
			share->out = survey->is_marked ? LEFT : BEGUN;
		else if ((share->out & BEGUN) && survey->construct->may_be_unrolled &&
			 ends_in_foreign_work(survey, share))
			share->out = (share->out & ~BEGUN) | LEFT;
	}
}
