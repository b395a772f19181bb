/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the calls in progress, and finds the one that each end belongs to. */
#pragma once

#include <sys/queue.h>
#include <sys/types.h>

#include "base/map.h"
#include "model/call.h"

/* What the calls of one function, or the spans of one probe, have in common. */
struct pair {
	struct pair_rules rules;
	/* Where frames show that a call has been left, it is given up at once: */
	bool ends_inner;	     /* when a call that it was made in ends */
	bool ends_deeper;	     /* and when one starts nearer the top of the stack */
	unsigned int address_misses; /* ends in a row that fitted no start's address */
};

/* The start or the end of a call. */
struct call_edge {
	struct pair *pair;
	uint64_t time_ns;
	pid_t pid, tid;
	uint64_t flow, frame, address; /* as flow, frame and entry_address in struct sdtprobe_hit */
};

struct open_call {
	struct call_edge start;
	void *data;			 /* the owner's */
	struct open_call *older, *newer; /* in its thread or goroutine */

	struct flow_calls *flow;
	struct open_call *outer; /* the next older one under its key, or the next free one */
	unsigned int level;	 /* how many of those there are */
	bool is_overdue;	 /* a later call in its frame has returned */
};

/* Set the first part, and leave the rest zero. */
struct pairing {
	struct arena *arena;
	size_t most_open; /* then the oldest is given up */
	/* Is told of a call that will never end, just before that is forgotten. May be NULL. */
	void (*give_up)(struct open_call *call, void *data);
	void *data;

	struct map by_key, by_flow;
	TAILQ_HEAD(, flow_calls) flows;
	struct flow_calls *free_flows;
	struct open_call *free_calls;
	size_t open_count;
};

struct open_call *pairing_start(struct pairing *pairing, const struct call_edge *start);
/*
 * The call that ends here, or NULL. pairing_close() must follow. If @started_ns is not 0, the
 * engine knows when it started.
 */
struct open_call *pairing_find(struct pairing *pairing, const struct call_edge *end,
			       uint64_t started_ns);
void pairing_close(struct pairing *pairing, struct open_call *call);
/*
 * Gives up, oldest first, all the calls of each thread or goroutine whose first one passes @test.
 */
void pairing_give_up(struct pairing *pairing,
		     bool (*test)(const struct call_edge *start, void *data), void *data);
