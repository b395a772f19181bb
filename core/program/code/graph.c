// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Two kinds of edge do not show in a function's instructions. A switch's are read from its table;
 * an indirect jump without a known table is taken to lead to every block that nothing else leads
 * to. The unwinder's edges to landing pads are left out, so those blocks are roots of their own.
 *
 * A loop is what leads to a back edge of the depth-first search without leaving the part of the
 * search below that edge's target. That also gives a loop with several entries a single header.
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
	size_t *below; /* by block: where its part of the search starts in the postorder */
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

/* What follows a call that never returns is there for some jump, or for the unwinder. */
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

static void guess_indirect_edges(struct builder *builder)
{
	struct graph *graph = builder->graph;
	struct addresses cut_off = {};

	vec_each(block, &graph->blocks)
		if (block->is_live && !block->predecessors.count && block != graph->entry)
			vec_push(builder->arena, &cut_off, block->first->address);
	vec_each(block, &graph->blocks) {
		if (block->last->flow != FLOW_INDIRECT_JUMP || block->successors.count)
			continue;
		block->leaves_function = !cut_off.count;
		vec_each(address, &cut_off)
			add_edge(builder, block, *address);
	}
}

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
			builder->below[next - graph->blocks.at] = builder->postorder.count;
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

	builder->below = arena_alloc(builder->arena, graph->blocks.count, sizeof(size_t));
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

static bool is_below(const struct builder *builder, const struct block *block,
		     const struct block *header)
{
	const struct graph *graph = builder->graph;

	return block->rank >= header->rank &&
	       block->rank < graph->order.count - builder->below[header - graph->blocks.at];
}

/* Inner loops must have been found already. @met has the header that last met each block. */
static void find_loop(struct builder *builder, struct block *header, const struct block **met,
		      struct blocks *pending)
{
	vec_each(latch, &header->predecessors)
		if (is_back_edge(*latch, header))
			vec_push(builder->arena, pending, *latch);
	if (pending->count)
		met[header->rank] = header->loop = header;
	while (pending->count) {
		struct block *block = pending->at[--pending->count];

		if (met[block->rank] == header)
			continue;
		met[block->rank] = header;
		if (block->loop == block && !block->outer)
			block->outer = header;
		block->loop = block->loop ?: header;
		vec_each(before, &block->predecessors)
			if (is_below(builder, *before, header))
				vec_push(builder->arena, pending, *before);
	}
}

static void find_loops(struct builder *builder)
{
	const struct block **met =
		arena_alloc(builder->arena, builder->postorder.count, sizeof(struct block *));
	struct blocks pending = {};

	vec_each(block, &builder->postorder)
		find_loop(builder, *block, met, &pending);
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
