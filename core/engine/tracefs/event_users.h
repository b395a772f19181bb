/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Who uses an event, and what deleting it does to them.
 *
 * The kernel refuses to delete an event in use with a bare EBUSY, and a deletion that succeeds may
 * empty other people's trace buffers. These functions find out enough to explain both.
 */
#pragma once

#include "engine/tracefs/tracefs.h"

/* The instances where the event is enabled, as folders below tracefs; "." is the top level. */
struct strings enabled_in(struct arena *arena, const struct tracefs *tracefs, const char *group,
			  const char *name);
/*
 * Why an event cannot be deleted, worded to follow "kept GROUP:EVENT: ". The first looks only for
 * triggers, and gives NULL if there is none. The second is for after EBUSY, and always answers.
 */
const char *held_by_trigger(struct arena *arena, const struct tracefs *tracefs, const char *group,
			    const char *name);
const char *why_busy(struct arena *arena, const struct tracefs *tracefs, const char *group,
		     const char *name);
/* The event's filters and their instances, in words, or NULL. */
const char *filter_on(struct arena *arena, const struct tracefs *tracefs, const char *group,
		      const char *name);

struct buffer_counts {
	uint64_t unread;
	uint64_t written; /* unread, read or overwritten: only a reset lowers it */
	uint64_t dropped; /* never written, for lack of room */
};

/* Over all CPUs. @instance is a folder below tracefs. */
struct buffer_counts count_records(struct arena *arena, const struct tracefs *tracefs,
				   const char *instance);

/* How many records an instance had been given when it was measured. */
struct buffer_fill {
	const char *instance;
	uint64_t written;
};

struct buffer_fills VEC(struct buffer_fill);

/* To be called before deleting events. Covers the instances that have unread records. */
struct buffer_fills measure_buffers(struct arena *arena, const struct tracefs *tracefs);
/*
 * The kernel empties each instance in which a deleted event was ever enabled. Warns of each whose
 * count has fallen since @before. Never bails out.
 */
void report_emptied_buffers(struct arena *arena, const struct tracefs *tracefs,
			    const struct buffer_fills *before);
