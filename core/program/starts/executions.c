// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the starts of a construct. executions.h defines construct, clue, start and doubt.
 *
 * The problem. After optimisation a line, or an inlined call, is a scatter of instructions. Some
 * were hoisted out of a loop or sunk into a branch, some were duplicated, and jumps lead into the
 * middle. A probe on the lowest of them, or on all, counts something other than executions.
 *
 * An example. The construct is the inlined call of f(), and the loop was unrolled by two:
 *
 *	static inline int f(int n) { return table[n](); }
 *	for (i = 0; i < count; i++)
 *		out[i] = f(in[i]);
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
 * A probe on f's lowest address, in block A, is hit once however often f() is called. One at the
 * top of block B sees every other call. It takes both starts to see them all.
 *
 * The method. A block's "share" is what it holds of the construct, and a "turn" is one trip round a
 * loop. Code outside all loops is treated as a single turn.
 *
 * 1. Decide which blocks "count", which means that passing them proves an execution (survey.c).
 *    Calls, branches and stores run when the source says, and the rest is free to move. So a block
 *    counts if its share has one of those, or if it lies on no path with such a block. B counts,
 *    and A does not.
 * 2. Decide whose each loop is (survey.c). It is the construct's "own" if control can go round it
 *    without doing anyone else's work, as in an inlined strlen(), or if the construct is the line
 *    of the loop's for or while. All its turns are then one execution. In any other loop, such as
 *    B, each turn is a new execution.
 * 3. Work out for each block whether an execution has begun on the way there (progress.c). One
 *    starts in the first counting block of each path through a turn: here, at the top of B.
 * 4. A counting block may be the first on some paths and not on others: it is "joined". Then either
 *    the earlier blocks stop counting, so that all paths are counted there or later, or each way in
 *    on which it is first gets a probe on its "approach", the end of the block before. The way into
 *    an own loop gets one too, since a probe on its head is hit on every turn.
 * 5. An execution starts again where its "opener", the operation that it is recognised by, comes
 *    again after other code (operations.c). Here that is the second call, and the start is where
 *    f's code resumes before it.
 *
 * One inlined call may be spread over several copies of the callee. Each is a construct, and has
 * the code of the others among its clues, so that the call is counted only once.
 *
 * Where no exact places exist, the result has a doubt. Where gcc has marked the starts itself,
 * gcc_marks.c only checks them, in place of steps 4 and 5. tests/unit/places.c has small examples,
 * and tests/real measures all this against gcov.
 */
#include "program/starts/gcc_marks.h"
#include "program/starts/operations.h"
#include "program/starts/progress.h"

/* How many blocks further back than the nearest an approach may lie. */
#define FARTHEST_APPROACH 4

struct openers VEC(const struct instruction *);

/*
 * Like progress_along(), but with an answer for a back edge too. An own loop may share its head
 * with a loop around the construct. A back edge after other code's work is then the outer loop's,
 * and begins a new execution.
 */
static unsigned int progress_by_edge(const struct survey *survey, const struct block *from,
				     const struct block *to)
{
	/* Where an own loop shares its head with one around it, other code ends the outer turn. */
	if (is_back_edge(from, to) && share_of(survey, to)->heads_turns)
		return foreign_weight(survey, from) >= WEIGHT_COMPUTING ? FRESH : BEGUN;
	return progress_along(survey, from, to);
}

/*
 * Adds @start once for each edge by which control comes to @block with no execution begun. False if
 * some such edge has no place for a probe: the function's entry has no block before it, and a
 * conditional branch also runs when control goes the other way. The caller must then take back the
 * starts that were added.
 */
static bool add_approaches(struct survey *survey, const struct block *block, struct start start,
			   unsigned int depth)
{
	if (block == survey->graph->entry || depth > FARTHEST_APPROACH)
		return false;
	vec_each(each, &block->predecessors) {
		const struct share *before = share_of(survey, *each);
		unsigned int progress = progress_by_edge(survey, *each, block);

		if (!(progress & FRESH))
			continue;
		if ((*each)->successors.count > 1)
			return false;
		start.approach = (*each)->last->address;
		start.is_far = depth || start.address != block->first->address;
		/* Executions that have begun may pass this block too. Then look further back. */
		if (progress != FRESH) {
			if (!add_approaches(survey, *each, start, depth + 1))
				return false;
		} else if (before->weight > WEIGHT_GLUE && !before->counts) {
			add_start(survey, start_in(survey, before));
		} else {
			add_start(survey, start);
		}
	}
	return true;
}

/* Adds a start for every way into the block that begins an execution, or else adds none. */
static bool start_on_edges(struct survey *survey, const struct share *share)
{
	size_t before = survey->starts.all.count;

	if (add_approaches(survey, share->block, start_in(survey, share), 0))
		return true;
	survey->starts.all.count = before;
	return false;
}

static void start_own_loop(struct survey *survey, struct share *head)
{
	if (start_on_edges(survey, head))
		return;
	/*
	 * The head is also that of a loop around the construct, whose back edge may be what has no
	 * place for a probe. Count only the entries from outside, and miss that loop's turns.
	 */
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

/* Whether an execution begins in the block on some paths, and has begun earlier on others. */
static bool is_joined(const struct share *share)
{
	return comes_first(share) && share->in != FRESH;
}

/*
 * Tries to do without approaches, by letting the blocks that lead to a joined block
 * count no longer:
 *
 *	A:	the construct's; goes on to C
 *	B:	other code; may branch to C
 *	C:	the construct's
 *
 * The edge from B has no place for a probe, but one start in C sees both ways. All is undone if
 * control can leave a demoted block without reaching a new start, as that execution would be lost.
 */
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

/*
 * Loop rotation can put the first part of a loop's body before the loop, and again at its end. An
 * execution is then under way whenever control reaches @header, and the next begins further on in
 * the loop. The sign of it is that the opener of a start before the loop comes again inside.
 */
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

/* The openers of all the blocks in which an execution can begin. */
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

/*
 * Adds the further executions that unrolling or peeling has put in the block. An opener that comes
 * again begins one if other code has stored, called or branched in between, or if the whole block
 * looks unrolled. Without such evidence, a repeated call or a repeated operation in a loop only
 * raises a doubt.
 */
static void add_repeats(struct survey *survey, const struct share *share,
			const struct openers *openers)
{
	const struct instruction *first_opener =
		share->in == FRESH ? opener_of(survey, share) : NULL;
	unsigned int progress = share->in == FRESH ? BEGUN : share->in;
	bool has_repeated = false, is_unrolled_block = false;
	vaddr_t resumed = 0; /* where its code resumed after the last opener or other work */

	for (const struct instruction *at = first_opener ? first_opener + 1 : share->block->first;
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
			is_unrolled_block = at->flow == FLOW_NEXT && is_unrolled(survey, share, at);
		}
		if ((progress & LEFT) || is_unrolled_block)
			add_start(survey, (struct start){ .address = resumed });
		else if (at->flow == FLOW_CALL || (at->flow == FLOW_NEXT && share->block->loop))
			survey->starts.doubts |= DOUBT_UNROLLED;
		progress = BEGUN;
		resumed = 0;
	}
}

/* Adds the starts that belong to one counting block. */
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

/* Vector instructions in a loop around the construct do the work of several executions at once. */
static bool is_vectorised(const struct survey *survey, const struct share *share)
{
	return share->block->loop && !share->is_in_own_loop &&
	       vec_find(clue, &share->clues,
			clue->kind == CLUE_INSTRUCTION && instruction_of(survey, clue)->is_packed);
}

/*
 * Whether the block's executions are left to another copy of the callee: a sibling has code in the
 * block or on every path from it, or a fragment has code before the start. @siblings is the set of
 * blocks with a sibling's code, or NULL if there are none.
 */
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

/*
 * Some of the construct's computing may run before a start, in blocks that do not count. A register
 * that it writes may no longer hold a parameter as it was passed, which the user is warned of.
 */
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

/* By these figures the callers judge whether too little is left of the construct to trust. */
static void measure_construct(struct survey *survey)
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
	measure_construct(&survey);
	/* The survey's list is in the scratch arena, and the result must outlive that. */
	starts = survey.starts;
	starts.all = (typeof(starts.all)){};
	vec_each(start, &survey.starts.all)
		vec_push(arena, &starts.all, *start);
	return starts;
}
