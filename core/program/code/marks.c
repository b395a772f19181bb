// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * gcc's marks move with the source's statements and not with instructions, and it copies them when
 * it unrolls. So they are the answer, except where a late pass has merged or threaded blocks.
 * Instructions are no evidence against them: merged code keeps the line of only one of its sources.
 */
#include "program/code/marks.h"

#include "program/code/progress.h"

/* Where two copies' code was merged, the first one's mark is left on the jump to the second's. */
static bool only_jumps_to_sibling(const struct survey *survey, const struct block *block,
				  const struct clue *mark)
{
	const struct share *next;

	if (block->last->flow != FLOW_JUMP || block->last->address != mark->address ||
	    !block->successors.count || is_back_edge(block, block->successors.at[0]))
		return false;
	next = share_of(survey, block->successors.at[0]);
	return vec_find(clue, &next->clues,
			clue->kind == CLUE_SIBLING && clue->address == next->block->first->address);
}

/* The marks of both may also end up at the start of the merged code. */
static bool is_merged_with_sibling(const struct share *share, const struct clue *mark)
{
	const struct block *block = share->block;

	return mark->address == block->first->address &&
	       vec_find(clue, &share->clues, clue < mark && clue->kind == CLUE_SIBLING) &&
	       vec_find(before, &block->predecessors,
			!is_back_edge(*before, block) && (*before)->last->flow == FLOW_JUMP);
}

/*
 * A mark at the very end of one block has the address of the next. That shows where a jump to that
 * address comes straight from another mark. Returns the earlier block's last instruction, or 0.
 */
static vaddr_t approach_to(const struct survey *survey, const struct block *block,
			   const struct clue *mark)
{
	struct block **above =
		vec_find(each, &block->predecessors,
			 (*each)->last + 1 == block->first && (*each)->last->flow == FLOW_NEXT);

	if (!above || mark->address != block->first->address ||
	    progress_along(survey, *above, block) == BEGUN ||
	    !vec_find(each, &block->predecessors,
		      (*each)->last->flow == FLOW_JUMP &&
			      progress_along(survey, *each, block) == BEGUN))
		return 0;
	return (*above)->last->address;
}

static void add_marks(struct survey *survey, const struct share *share)
{
	vec_each(clue, &share->clues)
		if (clue->kind == CLUE_START &&
		    !only_jumps_to_sibling(survey, share->block, clue) &&
		    !is_merged_with_sibling(share, clue))
			add_start(survey, (struct start){ .address = clue->address,
							  .view = clue->view,
							  .approach = approach_to(
								  survey, share->block, clue) });
}

/* A threaded jump is a branch to a statement within. A plain jump there only shares its code. */
static void add_bypass(struct survey *survey, const struct share *share)
{
	if (share->in == FRESH && !share->is_in_own_loop)
		add_start(survey, start_in(survey, share));
	else if (vec_find(before, &share->block->predecessors,
			  (*before)->successors.count > 1 &&
				  progress_along(survey, *before, share->block) == FRESH))
		survey->starts.doubts |= DOUBT_BYPASSED;
}

void find_marked_starts(struct survey *survey)
{
	block_set marked = empty_set(survey), earlier;

	vec_each(each, &survey->holding)
		marked[(*each)->block->rank] = (*each)->has_start || (*each)->has_sibling;
	earlier = preceding(survey, marked);
	vec_each(block, &survey->graph->order) {
		struct share *share = share_of(survey, *block);

		share->counts = marked[(*block)->rank] ||
				(!earlier[(*block)->rank] &&
				 vec_find(clue, &share->clues, clue->kind == CLUE_INNER_MARK));
	}
	propagate_progress(survey);
	vec_each(each, &survey->holding) {
		if (marked[(*each)->block->rank])
			add_marks(survey, *each);
		else if (comes_first(*each))
			add_bypass(survey, *each);
	}
}
