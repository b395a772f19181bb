// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Builds the survey of a construct, and answers questions about paths through it. survey.h explains
 * the weights and has an example.
 *
 * The clues are first dealt out to the blocks that hold them. Then each loop around a weighty clue
 * is judged: either it is part of the construct, as in a one-line "while (*p) p++;", or the
 * construct runs anew on each turn. Last, the blocks that prove an execution are chosen.
 */
#include "program/starts/survey.h"

enum weight instruction_weight(const struct survey *survey, const struct instruction *instruction)
{
	const struct arch *arch = survey->graph->body.program->binary->arch;
	const struct reference *reference = &instruction->reference;
	bool is_on_stack =
		reference->kind && !reference->is_indexed && reference->base == arch->stack_pointer;

	if (instruction->is_padding && !survey->graph->body.program->go_version)
		return WEIGHT_NONE;
	if (!origin_of(survey, instruction)->line ||
	    (instruction->flow == FLOW_JUMP && body_at(&survey->graph->body, instruction->target)))
		return WEIGHT_GLUE;
	if (instruction->flow != FLOW_NEXT || !survey->construct->is_optimised)
		return WEIGHT_CONTROL;
	if (instruction->is_comparison || is_on_stack)
		return WEIGHT_MOVE;
	if (reference->kind && reference->kind != REFERENCE_ADDRESS &&
	    reference->destination == NO_REGISTER && instruction->may_write_memory)
		return WEIGHT_STORE;
	if (reference->kind == REFERENCE_CONSTANT || instruction->source != NO_REGISTER ||
	    (reference->kind == REFERENCE_ADDRESS && reference->base == NO_REGISTER &&
	     !reference->is_indexed))
		return WEIGHT_MOVE;
	return WEIGHT_COMPUTING;
}

enum weight clue_weight(const struct survey *survey, const struct clue *clue)
{
	if (clue->kind == CLUE_INSTRUCTION)
		return instruction_weight(survey, body_at(&survey->graph->body, clue->address));
	return clue->kind <= CLUE_INNER_MARK ? WEIGHT_CONTROL : WEIGHT_NONE;
}

bool is_own(const struct share *share, const struct instruction *instruction)
{
	/* Clues are sorted so that an instruction's comes last among those at its address. */
	size_t after = vec_partition(each, &share->clues, each->address <= instruction->address);

	return after && share->clues.at[after - 1].address == instruction->address &&
	       share->clues.at[after - 1].kind == CLUE_INSTRUCTION;
}

enum weight foreign_weight(const struct survey *survey, const struct block *block)
{
	enum weight weight = WEIGHT_NONE;

	for (const struct instruction *each = block->first; each <= block->last; each++) {
		enum weight own = is_own(share_of(survey, block), each)
					  ? WEIGHT_NONE
					  : instruction_weight(survey, each);

		weight = MAXIMUM(weight, own);
	}
	return weight;
}

struct start start_in(const struct survey *survey, const struct share *share)
{
	enum weight least = share->weight > WEIGHT_GLUE ? WEIGHT_MOVE : WEIGHT_GLUE;
	const struct clue *clue = vec_find(each, &share->clues, clue_weight(survey, each) >= least);

	return clue ? (struct start){ .address = clue->address, .view = clue->view }
		    : (struct start){ .address = share->block->first->address };
}

bool begins_turn(const struct survey *survey, const struct block *from, const struct block *to)
{
	return is_back_edge(from, to) && share_of(survey, to)->heads_turns;
}

block_set empty_set(const struct survey *survey)
{
	return arena_alloc(survey->arena, survey->graph->order.count, sizeof(bool));
}

/* The blocks that can be reached from @set, along the edges or against them, within one turn. */
static block_set reachable_from(const struct survey *survey, const bool *set, bool forwards)
{
	block_set reached = empty_set(survey);
	struct blocks pending = {};

	vec_each(block, &survey->graph->order)
		if (set[(*block)->rank])
			vec_push(survey->arena, &pending, *block);
	while (pending.count) {
		const struct block *block = pending.at[--pending.count];

		vec_each(next, forwards ? &block->successors : &block->predecessors) {
			if (reached[(*next)->rank] ||
			    (forwards ? begins_turn(survey, block, *next)
				      : begins_turn(survey, *next, block)))
				continue;
			reached[(*next)->rank] = true;
			vec_push(survey->arena, &pending, *next);
		}
	}
	return reached;
}

block_set following(const struct survey *survey, const bool *set)
{
	return reachable_from(survey, set, true);
}

block_set preceding(const struct survey *survey, const bool *set)
{
	return reachable_from(survey, set, false);
}

bool always_precedes(const struct survey *survey, const struct block *block, const bool *set)
{
	struct VEC(const struct block *) pending = {};
	block_set seen = empty_set(survey);
	bool has_arrived = false;

	for (; block; block = pending.count ? pending.at[--pending.count] : NULL) {
		if (block->leaves_function)
			return false;
		vec_each(next, &block->successors) {
			if (begins_turn(survey, block, *next))
				return false;
			has_arrived |= set[(*next)->rank];
			if (!set[(*next)->rank] && !seen[(*next)->rank])
				vec_push(survey->arena, &pending, *next);
			seen[(*next)->rank] = true;
		}
	}
	return has_arrived;
}

static int by_address(const void *a, const void *b)
{
	const struct clue *left = a, *right = b;

	return COMPARE(left->address, right->address)
		       ?: COMPARE(left->kind == CLUE_INSTRUCTION, right->kind == CLUE_INSTRUCTION)
		       ?: COMPARE(left->view, right->view)
				  ?: COMPARE(left->kind, right->kind);
}

/* Gives a clue to its block. One that is in no block, or within an instruction, is dropped. */
static void add_to_share(struct survey *survey, const struct clue *clue)
{
	const struct block *block = graph_block_at(survey->graph, clue->address);
	struct share *share = block ? share_of(survey, block) : NULL;
	enum weight weight;

	if (!share || body_at(&survey->graph->body, clue->address)->address != clue->address)
		return;
	weight = clue_weight(survey, clue);
	if (!share->clues.count)
		vec_push(survey->arena, &survey->holding, share);
	vec_push(survey->arena, &share->clues, *clue);
	share->weight = MAXIMUM(share->weight, weight);
	share->has_start |= clue->kind == CLUE_START;
	share->has_sibling |= clue->kind == CLUE_SIBLING;
	share->has_fragment |= clue->kind == CLUE_FRAGMENT;
	survey->is_marked |= share->has_start;
}

static bool has_own_branch(const struct survey *survey, const struct block *block)
{
	return block->successors.count > 1 && is_own(share_of(survey, block), block->last);
}

/*
 * Whether control can go round the loop by way of one of the construct's own branches, without
 * passing a start of the construct or real work that belongs to another.
 */
static bool loops_by_itself(const struct survey *survey, const struct block *header)
{
	struct VEC(const struct block *) pending = {};
	bool has_circled = false, has_branch = false;
	block_set seen = empty_set(survey);

	vec_push(survey->arena, &pending, header);
	while (pending.count) {
		const struct block *block = pending.at[--pending.count];

		if (share_of(survey, block)->has_start ||
		    foreign_weight(survey, block) >= WEIGHT_COMPUTING)
			continue;
		has_branch |= has_own_branch(survey, block);
		vec_each(next, &block->successors) {
			has_circled |= *next == header;
			if (*next != header && !seen[(*next)->rank] && is_in_loop(*next, header))
				vec_push(survey->arena, &pending, *next);
			seen[(*next)->rank] = true;
		}
	}
	return has_circled && has_branch;
}

/* Whether the loop holds a start of the construct, or another construct's store or control flow. */
static bool has_foreign_work(const struct survey *survey, const struct block *header)
{
	const struct blocks *order = &survey->graph->order;

	for (size_t rank = header->rank; rank < order->count; rank++)
		if (is_in_loop(order->at[rank], header) &&
		    (survey->shares[rank].has_start ||
		     foreign_weight(survey, order->at[rank]) >= WEIGHT_STORE))
			return true;
	return false;
}

/*
 * Whether the construct is the line of the for or while statement that makes this loop. Such a line
 * has code before the loop and a branch that leaves it, and no earlier line has a store or control
 * flow in the loop.
 */
static bool is_loop_statement(const struct survey *survey, const struct block *header)
{
	const struct origin *line = survey->construct->line;
	const struct blocks *order = &survey->graph->order;
	bool ends_loop = false;

	if (!line ||
	    !vec_find(each, &survey->holding,
		      (*each)->block->rank < header->rank && (*each)->weight > WEIGHT_GLUE))
		return false;
	for (size_t rank = header->rank; rank < order->count; rank++) {
		const struct block *block = order->at[rank];

		if (!is_in_loop(block, header))
			continue;
		for (const struct instruction *each = block->first; each <= block->last; each++) {
			const struct origin *origin = origin_of(survey, each);

			if (origin->copy == line->copy && origin->path == line->path &&
			    origin->line && origin->line < line->line &&
			    instruction_weight(survey, each) >= WEIGHT_STORE)
				return false;
		}
		ends_loop |= has_own_branch(survey, block) &&
			     origin_of(survey, block->last)->copy == line->copy &&
			     vec_find(next, &block->successors, !is_in_loop(*next, header));
	}
	return ends_loop;
}

/*
 * Sets heads_own_loop and is_in_own_loop. A loop that the construct can go round by itself, but
 * that has others' work on another path, gets heads_turns as well.
 */
static void find_own_loops(struct survey *survey)
{
	block_set judged = empty_set(survey);

	vec_each(each, &survey->holding) {
		if ((*each)->weight < WEIGHT_CONTROL)
			continue;
		for (const struct block *loop = (*each)->block->loop; loop && !judged[loop->rank];
		     loop = loop->outer) {
			struct share *head = share_of(survey, loop);

			judged[loop->rank] = true;
			if (!survey->is_marked && is_loop_statement(survey, loop)) {
				head->heads_own_loop = true;
				continue;
			}
			head->heads_own_loop = loops_by_itself(survey, loop);
			head->heads_turns = head->heads_own_loop && has_foreign_work(survey, loop);
		}
	}
	vec_each(block, &survey->graph->order) {
		struct share *share = share_of(survey, *block);

		for (const struct block *loop = (*block)->loop; loop; loop = loop->outer)
			share->is_in_own_loop |= share_of(survey, loop)->heads_own_loop &&
						 !share_of(survey, loop)->heads_turns;
	}
}

/*
 * Makes a share count, and with it the heads of the construct's own loops around it. Any other loop
 * around it runs the construct anew on each turn, unless that loop lies within an own one.
 */
static void make_counting(struct survey *survey, struct share *share, block_set counting)
{
	share->counts = counting[share->block->rank] = true;
	for (const struct block *loop = share->block->loop; loop; loop = loop->outer) {
		struct share *head = share_of(survey, loop);

		if (head->heads_own_loop)
			head->counts = counting[loop->rank] = true;
		else if (!head->is_in_own_loop)
			head->heads_turns = true;
	}
}

/*
 * Blocks with a store or control flow always count. A lighter block counts only if none of those is
 * on a path with it, and glue only if the construct has nothing else.
 */
static void choose_counting_blocks(struct survey *survey)
{
	block_set counting = empty_set(survey), before, after;
	enum weight least;

	vec_each(each, &survey->holding)
		if ((*each)->weight >= WEIGHT_STORE)
			make_counting(survey, *each, counting);
	if (!vec_find(each, &survey->holding, !(*each)->counts))
		return;
	before = preceding(survey, counting);
	after = following(survey, counting);
	least = vec_find(each, &survey->holding, (*each)->weight > WEIGHT_GLUE) ? WEIGHT_MOVE
										: WEIGHT_GLUE;
	vec_each(each, &survey->holding)
		if ((*each)->weight >= least && !before[(*each)->block->rank] &&
		    !after[(*each)->block->rank])
			make_counting(survey, *each, counting);
}

struct survey survey_construct(struct arena *arena, struct construct *construct)
{
	const struct graph *graph = construct->graph;
	struct survey survey = { .arena = arena,
				 .construct = construct,
				 .graph = graph,
				 .shares = arena_alloc(arena, graph->order.count,
						       sizeof(struct share)) };

	vec_each(block, &graph->order)
		share_of(&survey, *block)->block = *block;
	vec_sort(&construct->clues, by_address);
	vec_each(clue, &construct->clues)
		add_to_share(&survey, clue);
	find_own_loops(&survey);
	choose_counting_blocks(&survey);
	return survey;
}
