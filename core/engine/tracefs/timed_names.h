/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gives each timed function one name of its own, by which its calls are tallied.
 */
#pragma once

#include "engine/tracefs/lowering.h"
#include "model/hit.h"

struct timed_names {
	struct lowered_events events; /* without a function that two probes have named */
	struct map entry_names;	      /* by the address of each planned entry */
};

/* Renames the events of a name that two functions have, with a suffix. */
struct timed_names settle_timed_names(struct arena *arena, const struct lowered_events *events);
/* For one of names->events, at one of its sites. That is NULL for an event from the cache. */
struct hit_type hit_type_of(struct arena *arena, const struct timed_names *names,
			    const struct lowered_event *lowered, const struct site *site);
