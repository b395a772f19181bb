/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Inside trace/: packs many functions into few kernel events.
 *
 * Disabling an event can cost a grace period, and a thousand of those a minute; the sites of one
 * event cost next to nothing. So each site records a constant that says whose it is, and events
 * whose fields can be stored alike share one layout.
 */
#pragma once

#include "model/event.h"

/* One of the plan's events, as it travels in a shared one. */
struct passenger {
	const struct event *event;
	struct event *shared;
	size_t *slots; /* for each of its fields, the shared event's */
};

struct sharing {
	struct events shared; /* field 0 of each is the passenger's index */
	struct VEC(struct passenger) passengers;
	unsigned int maxactive; /* for the kernel's return probes that ask for none */
};

struct sharing share_events(struct arena *arena, const struct events *events);
