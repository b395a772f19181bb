/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An event's id is all that tells a recording of it from one of an earlier event with the same name
 * and layout. Newer kernels reuse a freed id at once, which would leave the plugin unable to choose
 * between the two notes.
 */
#pragma once

#include "engine/tracefs/change.h"

void learn_ids(struct change *change, const struct events *events);

/* Events that are never enabled, and only occupy ids. */
struct stand_ins {
	struct change *change;
	struct VEC(struct event) made;
};

/* Occupies the ids that other probes had under these names. */
void reserve_old_ids(struct stand_ins *stand_ins, const struct events *events);
/* Never unwinds. */
void release_ids(void *stand_ins);
