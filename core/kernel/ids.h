/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An event's id is all that tells a recording of it from one of an earlier event with the same name
 * and layout. Newer kernels reuse a freed id at once, which would leave the plugin unable to choose
 * between the two notes.
 */
#pragma once

#include "kernel/tracefs.h"

void learn_ids(struct change *change, const struct events *events);
/*
 * Occupies the ids that other probes had under these names. Returns how many
 * stand-ins that took.
 */
size_t reserve_old_ids(struct change *change, const struct events *events);
void release_ids(struct change *change, const struct events *events, size_t count);
