/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two ends of a call share. A span between any two places counts as a call here. */
#pragma once

#include "model/expression.h"

/* How many numbers the start can hand on to the end. */
#define MOST_CARRIED 16
/* The kernel keeps no more returns pending for a thread, so no longer chain can be reported. */
#define MOST_PENDING_RETURNS 64

/* How the hits of two events are made into calls. report/pairing.c explains the method. */
struct pair_rules {
	bool is_span;
	bool is_inner; /* it counts only beneath the root of a tree */
	/* No tail call can enter it again in its frame, so a second entry there ends the first. */
	bool is_superseded;
	bool may_switch_stacks; /* so calls need not end in the order of their frames */
	bool has_condition;
	bool has_end_condition; /* it cannot be decided at the start */
	bool tests_duration;
	bool has_end_values; /* some shown value is read at the end */
};

/* What the end of a call knows of its start. */
struct call_so_far {
	uint64_t duration_ns;
	uint64_t carried[MOST_CARRIED];
	uint64_t known; /* a bit for each of those that could be worked out */
};

/* For a leaf that needs_call_start(). @call may be NULL. */
static inline bool read_call_leaf(const struct call_so_far *call, const struct expr *leaf,
				  uint64_t *value)
{
	uint64_t index = leaf->number;

	if (!call || index >= MOST_CARRIED)
		return false;
	*value = leaf->kind == EXPR_DURATION ? call->duration_ns : call->carried[index];
	return leaf->kind == EXPR_DURATION || call->known >> index & 1;
}
