/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Events and instances that only one process uses, and clearing up after one that was killed. */
#pragma once

#include "engine/tracefs/change.h"

#define PRIVATE_PREFIX "sdtprobe_"

const char *private_group(struct arena *arena);
bool is_private_name(const char *name);
/* Removes what killed traces and adds have left. It is gone from change->listed too. */
void clear_abandoned(struct change *change);
/* Whether that would remove the group, as far as can be seen without changing anything. */
bool is_abandoned(struct arena *arena, const char *group);
/* A killed trace of existing events has left only its instance, which no listing shows. */
void mention_abandoned_instances(struct arena *arena, const struct tracefs *tracefs,
				 const struct listed_sites *sites);
/* If the group is that of a trace that was killed, its instance is removed instead. */
bool is_of_running_trace(struct change *change, const char *group);
