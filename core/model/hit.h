/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an engine delivers to report/: hits whose values are typed, and not yet text. */
#pragma once

#include "model/snapshot.h"
#include "model/stack.h"

struct task;

/* What all the hits of one event have in common. */
struct hit_type {
	const char *name;    /* "group:event" */
	const char *subject; /* the function or marker, as its source names it */
	/* Where calls are paired: which end this is, and the name of the event at their start. */
	enum sdtprobe_edge edge;
	const char *entry_name;
	struct pair_rules rules;
	unsigned int popped;	   /* as in struct site */
	const struct event *event; /* of the trace's plan; NULL for one that existed already */
	/* These say what each of a hit's values is for. If there are none, all are shown. */
	struct values uses;

	/* What the engine has left to be done: */
	const struct expr *condition; /* or NULL */
	struct exprs carried;
	bool needs_call_start;	 /* its values are complete only after hit_complete() */
	bool is_paired_already;	 /* an end brings its duration, or was not paired */
	bool is_limited_already; /* it has been counted towards the trace's max_hits */
};

/* It is lent, with all that it points to but its type, until the engine is next called. */
struct hit {
	const struct hit_type *type;
	uint64_t time_ns;
	const struct task *task; /* who it happened in; see engine/tasks.h */
	struct data values;
	const struct captured_stack *stack;  /* if a value is a backtrace */
	uint64_t flow, frame, entry_address; /* as in struct sdtprobe_hit */
	uint64_t duration_ns;		     /* see is_paired_already */
	bool is_undecided;
	bool is_rejected;  /* by its condition, but a tree needs it all the same */
	bool is_held_back; /* a start that the engine has kept until its end */
	/* If it is not 0, the hit only shows the key of that row in the engine's own table. */
	uint64_t row;

	/* What the values were made from. */
	struct arena *arena;
	struct recorded recorded;
	const struct formula *formula;
};

enum trace_step {
	NOTHING_READY,
	FOUND_HIT,
	PASSED_OVER, /* a record that is no hit */
};

/* Sets all that follows from the values of @site. */
void hit_type_take_site(struct hit_type *type, const struct site *site);

/* Makes the values from hit->recorded, and takes the flow and the frame from them. */
void hit_assemble(struct hit *hit);
/* Makes them again, now that the call's start is known. */
void hit_complete(struct hit *hit, const struct call_so_far *call);
/* The value with that role, or NULL. */
const struct datum *hit_value(const struct hit *hit, enum value_role role);

static inline enum value_role role_of_value(const struct hit *hit, size_t index)
{
	return index < hit->type->uses.count ? hit->type->uses.at[index].role : ROLE_SHOWN;
}
