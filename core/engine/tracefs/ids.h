/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An event's id is all that tells a recording of it from one of an earlier event with the same name
 * and layout. Newer kernels reuse a freed id at once, which would leave the plugin unable to choose
 * between the two notes.
 */
#pragma once

#include "engine/tracefs/change.h"
#include "engine/tracefs/lowering.h"

/* Reads the ids that the kernel has given them, for their notes. */
void learn_ids(struct change *change, const struct events *events);

/* Events that are never enabled, and only occupy ids. */
struct id_holders {
	struct change *change;
	struct VEC(struct event) made;
};

/* Occupies the ids that other probes had under these names. */
void reserve_old_ids(struct id_holders *holders, const struct lowered_events *events);
/* Never bails out. */
void release_ids(void *holders);
