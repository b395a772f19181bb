/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside tracefs/: packs the many events of a trace into few kernel events.
 *
 * Disabling an event can cost a grace period, and a thousand of those a minute; the sites of one
 * event cost next to nothing. So each site records a constant that says whose it is, and events
 * whose fields can be stored alike share one layout:
 *
 *	open(path, flags)	f0=\0	f1=+0(%di):string	f2=%si:x64
 *	unlink(path)		f0=\1	f1=+0(%di):string	f2=\0:x64
 */
#pragma once

#include "engine/tracefs/lowering.h"

/* Where one of the trace's events has gone. */
struct packed_event {
	const struct lowered_event *original;
	struct event *shared;
	size_t *slots; /* for each field of the original, the index of the shared event's */
};

struct sharing {
	struct lowered_events shared; /* field 0 of each is an index into packed */
	struct VEC(struct packed_event) packed;
	unsigned int maxactive; /* for the kernel's return probes that ask for none */
};

struct sharing share_events(struct arena *arena, const struct lowered_events *events);
/* The kernel's default has room for about ten calls in progress, and any more are missed. */
unsigned int affordable_maxactive(const struct lowered_events *events);
