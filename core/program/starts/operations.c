// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Tells whether a construct's code comes several times over, which is step 5 in executions.c.
 *
 * Unrolling, peeling and tail duplication repeat instructions with their line and column. But equal
 * positions have other causes too: all the code of a macro has the position of its use, and one
 * operator can need two instructions of a kind. A single pair of like instructions therefore proves
 * little, and is_unrolled() asks that most of a block repeats.
 */
#include "program/starts/operations.h"

/* Comparing all pairs of a longer block's instructions would take too long. */
#define LONGEST_COMPARED 2000

bool is_same_operation(const struct survey *survey, const struct instruction *a,
		       const struct instruction *b)
{
	const struct origin *left = origin_of(survey, a), *right = origin_of(survey, b);

	if (left->copy != right->copy || left->path != right->path || left->line != right->line ||
	    left->column != right->column || a->flow != b->flow)
		return false;
	if (a->flow == FLOW_CALL)
		return a->target == b->target;
	/* The duplicate of a branch may test the opposite condition, so any two are alike. */
	return a->flow == FLOW_BRANCH ||
	       (a->operation == b->operation && a->reference.kind == b->reference.kind);
}

static size_t occurrences(const struct survey *survey, const struct block *block,
			  const struct instruction *instruction)
{
	size_t count = 0;

	if (block->last - block->first > LONGEST_COMPARED)
		return 1;
	for (const struct instruction *each = block->first; each <= block->last; each++)
		count += is_same_operation(survey, each, instruction);
	return count;
}

/*
 * The candidates are the stores, calls and branches, or else the share's weightiest
 * instructions. The first of those that occur least often in the block is the likeliest to run
 * once in an execution.
 */
const struct instruction *opener_of(const struct survey *survey, const struct share *share)
{
	const struct instruction *opener = NULL;
	size_t fewest = SIZE_MAX;

	vec_each(clue, &share->clues) {
		const struct instruction *each = instruction_of(survey, clue);
		size_t count;

		if (fewest == 1 || clue->kind != CLUE_INSTRUCTION ||
		    instruction_weight(survey, each) < MINIMUM(share->weight, WEIGHT_STORE))
			continue;
		count = occurrences(survey, share->block, each);
		opener = count < fewest ? each : opener;
		fewest = MINIMUM(fewest, count);
	}
	return opener;
}

bool has_operation(const struct survey *survey, const struct share *share,
		   const struct instruction *like)
{
	return vec_find(clue, &share->clues,
			clue->kind == CLUE_INSTRUCTION &&
				is_same_operation(survey, instruction_of(survey, clue), like));
}

/*
 * If the block holds N turns, @opener occurs N times, and each other piece of the construct's work
 * a multiple of N times. At least two thirds of all the block's work must repeat too. Some of that
 * must be another operation from another position, or else a single macro could explain it.
 */
bool is_unrolled(const struct survey *survey, const struct share *share,
		 const struct instruction *opener)
{
	const struct block *block = share->block;
	const struct origin *opener_origin = origin_of(survey, opener);
	size_t repeated = 0, all = 0, turns = occurrences(survey, block, opener);
	bool is_varied = false;

	if (turns < 2)
		return false;
	for (const struct instruction *each = block->first; each <= block->last; each++) {
		const struct origin *origin = origin_of(survey, each);
		size_t count;

		if (instruction_weight(survey, each) < WEIGHT_COMPUTING)
			continue;
		all++;
		count = occurrences(survey, block, each);
		if (is_own(share, each) && count % turns)
			return false;
		if (count == 1)
			continue;
		repeated++;
		is_varied |= each->operation != opener->operation &&
			     (origin->line != opener_origin->line ||
			      origin->column != opener_origin->column);
	}
	return is_varied && 3 * repeated >= 2 * all;
}
