// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Builds a function's control-flow graph: splits its instructions into basic blocks, joins those
 * with edges, puts them in reverse postorder and finds the loops.
 *
 * Two kinds of edge do not show in the instructions. Those of a switch are read from its jump
 * table; an indirect jump without a known table is taken to lead to every block that nothing else
 * leads to. The unwinder's edges to landing pads (the code that catches an exception or cleans up
 * after it) are left out, so those blocks have no predecessors.
 *
 * Loops come from a depth-first search. A back edge leads to a block that is still on the search's
 * path, the loop's header, from one that is called a latch. The loop consists of the header's
 * descendants in the search that lead to a latch. No dominators are needed, and a loop with several
 * entries, as jump threading makes them, still gets a single header.
 */
#include "program/code/graph.h"

#include "program/code/calls.h"
#include "program/code/jump_tables.h"

struct builder {
	struct graph *graph;
	struct arena *arena;
	struct map cases;  /* the targets of all tables */
	struct map tables; /* of struct addresses, by the jump's address */
	struct blocks postorder;
	size_t *subtree_start; /* by block: where its descendants begin in the postorder */
};

static struct block *any_block_at(const struct graph *graph, vaddr_t address)
{
	size_t after = vec_partition(each, &graph->blocks, each->first->address <= address);

	if (!after || address >= instruction_end(graph->blocks.at[after - 1].last))
		return NULL;
	return &graph->blocks.at[after - 1];
}

struct block *graph_block_at(const struct graph *graph, vaddr_t address)
{
	struct block *block = any_block_at(graph, address);

	return block && block->is_live ? block : NULL;
}

static void read_tables(struct builder *builder)
{
	const struct body *body = &builder->graph->body;

	vec_each(each, &body->instructions) {
		struct addresses targets = {};

		if (each->flow == FLOW_INDIRECT_JUMP)
			targets = jump_table_targets(body, each);
		vec_each(target, &targets)
			set_add_number(builder->arena, &builder->cases, *target);
		if (targets.count)
			*map_place_number(builder->arena, &builder->tables, each->address) =
				arena_copy(builder->arena, &targets, sizeof(targets));
	}
}

static bool is_jumped_to(const struct builder *builder, vaddr_t address)
{
	return body_jumps_to(&builder->graph->body, address) ||
	       map_get_number(&builder->cases, address);
}

/*
 * Whether control can pass from @instruction to the one after it. Finding out whether a call
 * returns means decoding the callee, so that is only done where there is a sign that it may not:
 * padding follows the call, or an instruction that is jumped to.
 */
static bool runs_on(const struct builder *builder, const struct instruction *instruction)
{
	const struct body *body = &builder->graph->body;
	const struct instruction *next = instruction + 1;

	if (!falls_through(instruction) || instruction == vec_last(&body->instructions) ||
	    next->address != instruction_end(instruction))
		return false;
	return instruction->flow != FLOW_CALL ||
	       !(next->is_padding || is_jumped_to(builder, next->address)) ||
	       !call_never_returns(body, instruction);
}

/*
 * Padding that nothing runs into or jumps to gets a block of its own, which is not live. Otherwise
 * it would seem to be a second way into the aligned block after it.
 */
static void split_into_blocks(struct builder *builder, vaddr_t entry)
{
	struct graph *graph = builder->graph;
	bool is_dead_padding = false, starts_block = true;

	vec_each(each, &graph->body.instructions) {
		bool is_target = each->address == entry || is_jumped_to(builder, each->address);
		bool continues = runs_on(builder, each);

		if (starts_block || is_target || (is_dead_padding && !each->is_padding))
			vec_push(builder->arena, &graph->blocks, (struct block){ .first = each });
		is_dead_padding &= each->is_padding && !is_target;
		vec_last(&graph->blocks)->last = each;
		vec_last(&graph->blocks)->is_live = !is_dead_padding;
		is_dead_padding |= !continues;
		starts_block = !continues || (each->flow != FLOW_NEXT && each->flow != FLOW_CALL);
	}
}

/* An edge to an address outside the function is a tail call. A repeated edge is added only once. */
static void add_edge(struct builder *builder, struct block *from, vaddr_t address)
{
	struct block *to = graph_block_at(builder->graph, address);

	from->leaves_function |= !to;
	if (!to || (to->predecessors.count && *vec_last(&to->predecessors) == from))
		return;
	vec_push(builder->arena, &from->successors, to);
	vec_push(builder->arena, &to->predecessors, from);
}

static void add_edges(struct builder *builder, struct block *block)
{
	const struct instruction *last = block->last;
	const struct addresses *table = map_get_number(&builder->tables, last->address);

	if (runs_on(builder, last))
		add_edge(builder, block, instruction_end(last));
	if (jumps_directly(last))
		add_edge(builder, block, last->target);
	for (size_t i = 0; table && i < table->count; i++)
		if (graph_block_at(builder->graph, table->at[i]))
			add_edge(builder, block, table->at[i]);
	block->leaves_function |=
		last->flow == FLOW_RETURN || last->flow == FLOW_CONDITIONAL_RETURN;
}

/*
 * An indirect jump without a known table may be a computed goto, or a switch on another
 * architecture. If there are no blocks left for it to reach, it must be a tail call.
 */
static void guess_indirect_edges(struct builder *builder)
{
	struct graph *graph = builder->graph;
	struct addresses unreached = {};

	vec_each(block, &graph->blocks)
		if (block->is_live && !block->predecessors.count && block != graph->entry)
			vec_push(builder->arena, &unreached, block->first->address);
	vec_each(block, &graph->blocks) {
		if (block->last->flow != FLOW_INDIRECT_JUMP || block->successors.count)
			continue;
		block->leaves_function = !unreached.count;
		vec_each(address, &unreached)
			add_edge(builder, block, *address);
	}
}

/*
 * A depth-first search that appends to the postorder. Its stack is explicit, since paths
 * can be long.
 */
static void search_from(struct builder *builder, struct block *root, bool *seen)
{
	const struct graph *graph = builder->graph;
	struct step {
		struct block *block;
		size_t followed;
	};
	struct VEC(struct step) path = {};

	for (struct block *next = root; next || path.count;) {
		struct step *step;

		if (next && !seen[next - graph->blocks.at]) {
			seen[next - graph->blocks.at] = true;
			builder->subtree_start[next - graph->blocks.at] = builder->postorder.count;
			next->is_from_entry = root == graph->entry;
			vec_push(builder->arena, &path, (struct step){ .block = next });
		}
		if (!path.count)
			return;
		step = vec_last(&path);
		next = step->followed < step->block->successors.count
			       ? step->block->successors.at[step->followed++]
			       : NULL;
		if (!next)
			vec_push(builder->arena, &builder->postorder, path.at[--path.count].block);
	}
}

static void put_in_order(struct builder *builder)
{
	struct graph *graph = builder->graph;
	bool *seen = arena_alloc(builder->arena, graph->blocks.count, sizeof(*seen));

	builder->subtree_start = arena_alloc(builder->arena, graph->blocks.count, sizeof(size_t));
	search_from(builder, (struct block *)graph->entry, seen);
	vec_each(block, &graph->blocks)
		if (block->is_live && !block->predecessors.count)
			search_from(builder, block, seen);
	/* What is left are loops that nothing leads into. */
	vec_each(block, &graph->blocks)
		if (block->is_live)
			search_from(builder, block, seen);
	for (size_t i = builder->postorder.count; i--;) {
		builder->postorder.at[i]->rank = graph->order.count;
		vec_push(builder->arena, &graph->order, builder->postorder.at[i]);
	}
}

/* In the depth-first search. A block and its descendants have consecutive ranks. */
static bool is_descendant(const struct builder *builder, const struct block *block,
			  const struct block *header)
{
	const struct graph *graph = builder->graph;

	return block->rank >= header->rank &&
	       block->rank < graph->order.count - builder->subtree_start[header - graph->blocks.at];
}

/*
 * Walks backwards from the latches of @header, if it has any, and assigns the blocks on the way to
 * its loop. Inner loops must have been found already. @last_header has, by rank, the header whose
 * walk last visited each block, and @pending is an empty work list.
 */
static void find_loop(struct builder *builder, struct block *header,
		      const struct block **last_header, struct blocks *pending)
{
	vec_each(latch, &header->predecessors)
		if (is_back_edge(*latch, header))
			vec_push(builder->arena, pending, *latch);
	if (pending->count)
		last_header[header->rank] = header->loop = header;
	while (pending->count) {
		struct block *block = pending->at[--pending->count];

		if (last_header[block->rank] == header)
			continue;
		last_header[block->rank] = header;
		if (block->loop == block && !block->outer)
			block->outer = header;
		block->loop = block->loop ?: header;
		vec_each(before, &block->predecessors)
			if (is_descendant(builder, *before, header))
				vec_push(builder->arena, pending, *before);
	}
}

static void find_loops(struct builder *builder)
{
	const struct block **last_header =
		arena_alloc(builder->arena, builder->postorder.count, sizeof(struct block *));
	struct blocks pending = {};

	/* In postorder an inner loop's header comes before those of the loops around it. */
	vec_each(block, &builder->postorder)
		find_loop(builder, *block, last_header, &pending);
}

bool graph_read(struct arena *arena, struct program *program, vaddr_t entry,
		const struct ranges *ranges, struct graph *graph)
{
	struct builder builder = { .graph = graph, .arena = arena };

	*graph = (struct graph){};
	if (!body_read(arena, program, entry, ranges, &graph->body) || graph->body.undecoded)
		return false;
	read_tables(&builder);
	split_into_blocks(&builder, entry);
	graph->entry = graph_block_at(graph, entry);
	if (!graph->entry)
		return false;
	vec_each(block, &graph->blocks)
		if (block->is_live)
			add_edges(&builder, block);
	guess_indirect_edges(&builder);
	put_in_order(&builder);
	find_loops(&builder);
	return true;
}
