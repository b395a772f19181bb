// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The problem. After optimisation a line, or an inlined call, is a scatter of instructions. Some
 * were hoisted out of a loop or sunk into a branch, some were copied, and jumps lead into the
 * middle. A probe on the lowest of them, or on all, counts something else than executions.
 *
 * An example: f() is inlined in a loop, which was unrolled by two.
 *
 *	A:	lea table,%rbx		f's, hoisted
 *	B:	mov (%rdi),%eax		f's		<- a start
 *		call *(%rbx,%rax,8)	f's
 *		mov %eax,(%rsi)		the caller's
 *		mov 4(%rdi),%eax	f's		<- a start
 *		call *(%rbx,%rax,8)	f's
 *		...
 *		jne B			the caller's
 *
 * The method.
 *
 * 1. Calls, branches and stores run when the source says, and the rest is free to move. So a block
 *    "counts" if it has one of those, or lies on no path with such a block. B counts, and A does
 *    not. This and the next step are in survey.c.
 * 2. A loop is the construct's own if control can go round it past nobody else's work. In any other
 *    loop around it, such as B, each turn is a new execution.
 * 3. An execution starts in the first counting block of each path through a turn (progress.c).
 * 4. Where only some ways into such a block are first, either all ways are counted later, or those
 *    get a probe each, on their "approach": the end of the block before. So does the way into an
 *    own loop.
 * 5. An execution starts again where its first operation comes again after other code
 *    (operations.c): here, at the second call.
 *
 * A block's "share" is what it holds of the construct. One call may be spread over several inlined
 * copies; the code of the others then comes as clues too, of "siblings" and "fragments".
 *
 * Where no such places exist, the result has a doubt. Where gcc has marked the starts itself,
 * marks.c only checks them. tests/real measures all this against gcov.
 */
#include "program/code/marks.h"
#include "program/code/operations.h"
#include "program/code/progress.h"

#define FARTHEST_SPLIT 4

struct openers VEC(const struct instruction *);

static unsigned int progress_to_split(const struct survey *survey, const struct block *from,
				      const struct block *to)
{
	/* Where an own loop shares its head with one around it, other code ends the outer turn. */
	if (is_back_edge(from, to) && share_of(survey, to)->heads_turns)
		return foreign_weight(survey, from) >= WEIGHT_COMPUTING ? FRESH : BEGUN;
	return progress_along(survey, from, to);
}

/* Starts an execution on each edge by which control comes fresh to @block. */
static bool split_edges(struct survey *survey, const struct block *block, struct start start,
			unsigned int depth)
{
	if (block == survey->graph->entry || depth > FARTHEST_SPLIT)
		return false;
	vec_each(each, &block->predecessors) {
		const struct share *before = share_of(survey, *each);
		unsigned int progress = progress_to_split(survey, *each, block);

		if (!(progress & FRESH))
			continue;
		if ((*each)->successors.count > 1)
			return false;
		start.approach = (*each)->last->address;
		start.is_far = depth || start.address != block->first->address;
		if (progress != FRESH) {
			if (!split_edges(survey, *each, start, depth + 1))
				return false;
		} else if (before->weight > WEIGHT_GLUE && !before->counts) {
			add_start(survey, start_in(survey, before));
		} else {
			add_start(survey, start);
		}
	}
	return true;
}

static bool start_on_edges(struct survey *survey, const struct share *share)
{
	size_t before = survey->starts.all.count;

	if (split_edges(survey, share->block, start_in(survey, share), 0))
		return true;
	survey->starts.all.count = before;
	return false;
}

static void start_own_loop(struct survey *survey, struct share *head)
{
	if (start_on_edges(survey, head))
		return;
	/* The turns of the outer loop cannot be told from the inner one's, so both are left out. */
	if (head->heads_turns) {
		head->heads_turns = false;
		if (start_on_edges(survey, head)) {
			survey->starts.doubts |= DOUBT_BYPASSED;
			return;
		}
	}
	add_start(survey, start_in(survey, head));
	survey->starts.doubts |= DOUBT_LOOPING;
}

static bool is_joined(const struct share *share)
{
	return comes_first(share) && share->in != FRESH;
}

/* Where a way in joins the construct late, all ways can perhaps be counted there or later. */
static void start_later(struct survey *survey)
{
	struct VEC(struct share *) demoted = {};
	block_set firsts = empty_set(survey);

	for (size_t count = SIZE_MAX; count != demoted.count; propagate_progress(survey)) {
		block_set joined = empty_set(survey), earlier;

		count = demoted.count;
		vec_each(each, &survey->holding)
			joined[(*each)->block->rank] = is_joined(*each);
		earlier = preceding(survey, joined);
		vec_each(each, &survey->holding) {
			if (!(*each)->counts || !earlier[(*each)->block->rank] ||
			    (*each)->is_in_own_loop)
				continue;
			(*each)->counts = false;
			vec_push(survey->arena, &demoted, *each);
		}
	}
	vec_each(block, &survey->graph->order)
		firsts[(*block)->rank] = comes_first(share_of(survey, *block));
	if (!vec_find(each, &demoted, !always_precedes(survey, (*each)->block, firsts)))
		return;
	vec_each(each, &demoted)
		(*each)->counts = true;
	propagate_progress(survey);
}

/* Rotation puts the start of a loop's body before the loop, and again at its end. */
static bool is_rotated(const struct survey *survey, const struct block *header)
{
	if (vec_find(before, &header->predecessors,
		     progress_along(survey, *before, header) & FRESH))
		return false;
	vec_each(each, &survey->holding) {
		const struct instruction *opener;

		if (comes_first(*each) && (*each)->weight >= WEIGHT_STORE &&
		    (*each)->block->rank < header->rank && (opener = opener_of(survey, *each)) &&
		    vec_find(inner, &survey->holding,
			     is_in_loop((*inner)->block, header) && !(*inner)->is_in_own_loop &&
				     has_operation(survey, *inner, opener)))
			return true;
	}
	return false;
}

static void find_rotated_loops(struct survey *survey)
{
	vec_each(block, &survey->graph->order) {
		struct share *share = share_of(survey, *block);

		share->is_rotated =
			share->heads_turns && !share->heads_own_loop && is_rotated(survey, *block);
		if (share->is_rotated)
			propagate_progress(survey);
	}
}

static struct openers find_openers(const struct survey *survey)
{
	struct openers openers = {};

	vec_each(each, &survey->holding) {
		const struct instruction *opener =
			comes_first(*each) ? opener_of(survey, *each) : NULL;

		if (opener)
			vec_push(survey->arena, &openers, opener);
	}
	return openers;
}

static void add_repeats(struct survey *survey, const struct share *share,
			const struct openers *openers)
{
	const struct instruction *counted = share->in == FRESH ? opener_of(survey, share) : NULL;
	unsigned int progress = share->in == FRESH ? BEGUN : share->in;
	bool has_repeated = false, repeats_turns = false;
	vaddr_t resumed = 0;

	for (const struct instruction *at = counted ? counted + 1 : share->block->first;
	     at <= share->block->last; at++) {
		enum weight weight = instruction_weight(survey, at);

		if (!is_own(share, at) && weight >= WEIGHT_STORE) {
			progress = LEFT;
			resumed = 0;
		}
		if (!is_own(share, at) || weight <= WEIGHT_GLUE)
			continue;
		resumed = resumed ?: at->address;
		if (!vec_find(opener, openers, is_same_operation(survey, *opener, at)))
			continue;
		if (!has_repeated && !(progress & LEFT)) {
			has_repeated = true;
			repeats_turns = at->flow == FLOW_NEXT && is_unrolled(survey, share, at);
		}
		if ((progress & LEFT) || repeats_turns)
			add_start(survey, (struct start){ .address = resumed });
		else if (at->flow == FLOW_CALL || (at->flow == FLOW_NEXT && share->block->loop))
			survey->starts.doubts |= DOUBT_UNROLLED;
		progress = BEGUN;
		resumed = 0;
	}
}

static void start_block(struct survey *survey, struct share *share, const struct openers *openers)
{
	if (share->heads_own_loop && (share->in & FRESH))
		return start_own_loop(survey, share);
	if (is_joined(share)) {
		if (!survey->construct->ignores_joins && !start_on_edges(survey, share))
			survey->starts.doubts |= DOUBT_BYPASSED;
		return;
	}
	if (share->in == FRESH)
		add_start(survey, start_in(survey, share));
	if (survey->construct->may_be_unrolled && !share->is_in_own_loop)
		add_repeats(survey, share, openers);
}

static bool is_vectorised(const struct survey *survey, const struct share *share)
{
	return share->block->loop && !share->is_in_own_loop &&
	       vec_find(clue, &share->clues,
			clue->kind == CLUE_INSTRUCTION && instruction_of(survey, clue)->is_packed);
}

/* A piece that only leads to another copy, or follows one, is counted with that. */
static bool is_counted_elsewhere(const struct survey *survey, const struct share *share,
				 const bool *siblings)
{
	vaddr_t start = start_in(survey, share).address;

	return share->has_sibling ||
	       vec_find(clue, &share->clues,
			clue->kind == CLUE_FRAGMENT && clue->address < start) ||
	       (siblings && always_precedes(survey, share->block, siblings));
}

static void find_unmarked_starts(struct survey *survey)
{
	block_set siblings = NULL;
	struct openers openers;

	propagate_progress(survey);
	if (survey->construct->may_be_unrolled)
		find_rotated_loops(survey);
	if (!survey->construct->ignores_joins && vec_find(each, &survey->holding, is_joined(*each)))
		start_later(survey);
	openers = find_openers(survey);
	vec_each(each, &survey->holding) {
		if (!(*each)->has_sibling)
			continue;
		siblings = siblings ?: empty_set(survey);
		siblings[(*each)->block->rank] = true;
	}
	vec_each(block, &survey->graph->order) {
		struct share *share = share_of(survey, *block);

		if (share->counts && !is_counted_elsewhere(survey, share, siblings))
			start_block(survey, share, &openers);
		if (survey->construct->may_be_unrolled && is_vectorised(survey, share))
			survey->starts.doubts |= DOUBT_UNROLLED;
	}
}

/* The construct's light instructions may run before a start, in blocks that do not count. */
static void find_clobbered_registers(struct survey *survey)
{
	vec_each(each, &survey->holding) {
		block_set own, later;
		uint64_t written = 0;

		if ((*each)->counts || !((*each)->in & FRESH))
			continue;
		vec_each(clue, &(*each)->clues)
			if (clue->kind == CLUE_INSTRUCTION &&
			    clue_weight(survey, clue) >= WEIGHT_COMPUTING)
				written |= instruction_of(survey, clue)->may_write;
		if (!written)
			continue;
		own = empty_set(survey);
		own[(*each)->block->rank] = true;
		later = following(survey, own);
		vec_each(start, &survey->starts.all)
			if (later[graph_block_at(survey->graph, start->address)->rank])
				start->clobbered |= written;
	}
}

static void measure(struct survey *survey)
{
	vec_each(each, &survey->holding) {
		vec_each(clue, &(*each)->clues) {
			enum weight weight = clue->kind == CLUE_INSTRUCTION
						     ? clue_weight(survey, clue)
						     : WEIGHT_NONE;

			survey->starts.size += weight > WEIGHT_GLUE;
			survey->starts.has_effect |= weight >= WEIGHT_STORE;
		}
	}
}

struct starts find_starts(struct arena *arena, struct construct *construct)
{
	SCRATCH(scratch, arena);
	struct survey survey = survey_construct(scratch, construct);
	struct starts starts;

	if (survey.is_marked) {
		find_marked_starts(&survey);
	} else {
		find_unmarked_starts(&survey);
		find_clobbered_registers(&survey);
	}
	measure(&survey);
	starts = survey.starts;
	starts.all = (typeof(starts.all)){};
	vec_each(start, &survey.starts.all)
		vec_push(arena, &starts.all, *start);
	return starts;
}
