/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events and instances that only one process uses, and clearing up after one that was killed. */
#pragma once

#include "kernel/tracefs.h"

#define PRIVATE_PREFIX "sdtprobe_"

const char *private_group(struct arena *arena);
bool is_private_name(const char *name);
/* These return 0 or an errno. What is gone already is no failure. */
int remove_group(struct change *change, const char *group);
int remove_instance(struct arena *arena, const struct tracefs *tracefs, const char *name);

void clear_abandoned(struct change *change);
/* The same, but it takes the lock itself, and only if there is anything to look at. */
void clear_abandoned_traces(const struct tracefs *tracefs);
/* If the group is that of a trace that was killed, its instance is removed instead. */
bool is_of_running_trace(struct change *change, const char *group);
