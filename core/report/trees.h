/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A call while it is being put together, and the tree that it may be part of. */
#pragma once

#include "report/hits.h"

/* A tree may have so many calls, so deep. Those beyond are counted, and left out. */
#define MOST_TREE_CALLS 100000
#define DEEPEST_TREE 256

struct call_node {
	struct sdtprobe_call call; /* without its values and its calls, until it is published */
	struct shown_values values, result;
	struct VEC(struct call_node *) calls;
	struct call_node *root; /* which may be itself */
	struct arena *arena;	/* which holds the whole tree */
	unsigned int depth;
	uint64_t kernel_stack; /* its stack pointer, if it is the kernel's and that is known */

	struct call_so_far *so_far; /* what it carries to its end, or NULL */
	struct row *row;	    /* the one that has counted its start, or NULL */

	/* Of a root: */
	size_t node_count;
	struct call_node *omitted; /* it stands for all the calls that are left out; or NULL */
};

/* @parent may be NULL. If its tree has no room, this gives the root's node for omitted calls. */
struct call_node *call_node_new(struct arena *arena, struct call_node *parent,
				const struct hit *start);
/* Whether a function's result says that it has failed. */
bool is_failure(const struct datum *result);
/* Gives a tree its marks. @rules are those of its root. */
void mark_tree(struct call_node *root, const struct pair_rules *rules);
const struct sdtprobe_call *publish_call(struct hit_printer *printer, struct call_node *node,
					 bool is_tree);
