/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an engine delivers to report/: hits whose values are typed, and not yet text. */
#pragma once

#include "model/datum.h"

struct event;
struct expr;
struct task;

/* What all the hits of one event have in common. */
struct hit_type {
	const char *name; /* "group:event" */
	/* Where calls are paired: which end this is, and the name of the event at their entry. */
	enum sdtprobe_edge edge;
	const char *entry_name;
	const struct event *event; /* of the trace's plan; NULL for one that existed already */
	/*
	 * What the engine has left to be decided, or NULL. The last so many values are its
	 * operands.
	 */
	const struct expr *condition;
	size_t operand_count;
};

/* It is lent, with all that it points to but its type, until the engine is next called. */
struct hit {
	const struct hit_type *type;
	uint64_t time_ns;
	const struct task *task; /* who it happened in; see engine/tasks.h */
	struct data values;
	uint64_t flow, frame; /* as in struct sdtprobe_hit */
	bool is_undecided;
};
