/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who uses an event, and what deleting it does to them. */
#pragma once

#include "engine/tracefs/tracefs.h"

/* The instances where the event is enabled, as folders below tracefs; "." is the top level. */
struct strings enabled_in(struct arena *arena, const struct tracefs *tracefs, const char *group,
			  const char *name);
/* These complete "kept GROUP:EVENT: ". The first is NULL if no trigger holds the event. */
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
	uint64_t dropped;
};

/* Over all CPUs. @instance is a folder below tracefs. */
struct buffer_counts count_records(struct arena *arena, const struct tracefs *tracefs,
				   const char *instance);

struct buffer_fill {
	const char *instance;
	uint64_t written;
};

struct buffer_fills VEC(struct buffer_fill);

struct buffer_fills measure_buffers(struct arena *arena, const struct tracefs *tracefs);
/* The kernel empties each buffer in which a deleted event was ever enabled. Never unwinds. */
void report_emptied_buffers(struct arena *arena, const struct tracefs *tracefs,
			    const struct buffer_fills *before);
