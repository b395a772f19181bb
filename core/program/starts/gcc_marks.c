// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Takes a construct's starts from gcc's marks, and checks those against the graph.
 *
 * When it optimises, gcc records where each statement and each inlined call begins
 * (-gstatement-frontiers, -ginline-points). Such a mark is a row of the line table with no
 * instruction of its own. It stays where the statement was when the instructions move away, and it
 * is duplicated when a loop is unrolled. So as a rule each mark is a start.
 *
 * The exceptions come from passes that merge identical code or thread jumps. Here two inlined calls
 * of one function were merged:
 *
 *	A:	...
 *		mark of call 1
 *		jmp C
 *	B:	...
 *		mark of call 2
 *	C:	the code of both
 *
 * The mark of call 2 has no instruction left in B, so it has C's address, which call 1 passes as
 * well. With a probe on each mark, call 1 would count twice. The rules below drop a mark that only
 * leads to another copy's, move one back to the block that it belongs to, and add a start or a
 * doubt where control gets to a statement within the construct without passing any.
 *
 * Only marks are used as evidence, since an instruction in merged code keeps the line of just one
 * of its sources.
 */
#include "program/starts/gcc_marks.h"

#include "program/starts/progress.h"

/*
 * Where gcc has merged the code of two copies, the first one's mark is left on the jump to the
 * second's. The probe on the second counts the calls of both.
 */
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

/*
 * The marks of both copies may also end up at the start of the merged code, which one of them jumps
 * to. Only the first mark is kept, since any one call passes both.
 */
static bool is_merged_with_sibling(const struct share *share, const struct clue *mark)
{
	const struct block *block = share->block;

	return mark->address == block->first->address &&
	       vec_find(clue, &share->clues, clue < mark && clue->kind == CLUE_SIBLING) &&
	       vec_find(before, &block->predecessors,
			!is_back_edge(*before, block) && (*before)->last->flow == FLOW_JUMP);
}

/*
 * A mark at the very end of one block has the address of the next, so it seems to be passed by
 * jumps to that address too. The sign of this is a jump that arrives from another of the
 * construct's marks, with an execution under way. Returns the last instruction of the block that
 * the mark belongs to, or 0 if the mark is right where it is.
 */
static vaddr_t approach_to(const struct survey *survey, const struct block *block,
			   const struct clue *mark)
{
	struct block **fallen_from =
		vec_find(each, &block->predecessors,
			 (*each)->last + 1 == block->first && (*each)->last->flow == FLOW_NEXT);

	if (!fallen_from || mark->address != block->first->address ||
	    progress_along(survey, *fallen_from, block) == BEGUN ||
	    !vec_find(each, &block->predecessors,
		      (*each)->last->flow == FLOW_JUMP &&
			      progress_along(survey, *each, block) == BEGUN))
		return 0;
	return (*fallen_from)->last->address;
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

/*
 * For a block in which a statement within the construct can be reached past all its marks. If that
 * is so of every way in, the block is a start. If only of some, a conditional branch is taken for a
 * jump that gcc has threaded, whose executions are missed. An unconditional jump is taken for other
 * code that merely shares these instructions.
 */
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
	/*
	 * The weights are set aside. A block counts if it has the mark of this copy or of a
	 * sibling, or that of a statement within and leads to neither.
	 */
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
