/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A function's control-flow graph: its basic blocks, their order and their loops. */
#pragma once

#include "program/code/body.h"

struct blocks VEC(struct block *);

/*
 * A basic block: instructions that run one after the other, entered only at the first. A call does
 * not end a block, unless it never returns. A loop is known by its header, the block that its back
 * edges lead to.
 */
struct block {
	const struct instruction *first, *last;
	struct blocks successors, predecessors;
	size_t rank;	      /* its index in graph.order */
	struct block *loop;   /* the header of the innermost loop around it, which may be itself */
	struct block *outer;  /* of a header: the header of the next loop out */
	bool is_live;	      /* false for padding that never runs, which has no rank */
	bool is_from_entry;   /* false if only the unwinder, or patched code, leads to it */
	bool leaves_function; /* by a return or a tail call */
};

struct graph {
	struct body body;
	struct VEC(struct block) blocks; /* by address */
	struct blocks order; /* reverse postorder: only a back edge leads to a lower rank */
	const struct block *entry;
};

/*
 * False if the function at @entry cannot be decoded in full. @ranges has its parts, as for
 * body_read(), and may be NULL.
 */
bool graph_read(struct arena *arena, struct program *program, vaddr_t entry,
		const struct ranges *ranges, struct graph *graph);
/* The live block that holds @address, or NULL. */
struct block *graph_block_at(const struct graph *graph, vaddr_t address);

static inline bool is_back_edge(const struct block *from, const struct block *to)
{
	return to->rank <= from->rank;
}

/* Whether @block is in the loop of @header, or in one that is nested in it. */
static inline bool is_in_loop(const struct block *block, const struct block *header)
{
	const struct block *loop = block->loop;

	while (loop && loop != header)
		loop = loop->outer;
	return loop;
}
