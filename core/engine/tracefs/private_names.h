/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Events and instances that only one process uses, and clearing up after one that was killed.
 *
 * A trace names its instance and its group of events sdtprobe_PID, or sdtprobe_PID_N if that is
 * taken. An add puts its trial events in such a group. SIGKILL leaves them in the kernel, so later
 * commands recognise them by name and remove those whose owner is gone.
 */
#pragma once

#include "engine/tracefs/change.h"

#define PRIVATE_PREFIX "sdtprobe_"

/* This process's name: sdtprobe_PID. */
const char *private_group(struct arena *arena);
/* That, or the same with a suffix if it is taken, as by a process of another pid namespace. */
const char *unused_private_name(const struct change *change);
/* Marks a group that has no instance as in use, until the descriptor is closed. -1 on failure. */
int claim_group(struct arena *arena, const struct tracefs *tracefs, const char *group);
bool is_private_name(const char *name);
/* Removes what killed traces and adds have left. It is gone from change->listed too. */
void clear_abandoned(struct change *change);
/* Whether clear_abandoned() would remove the group, judging without a change. False if in doubt. */
bool is_abandoned(struct arena *arena, const struct tracefs *tracefs, const char *group);
/*
 * Tells the user of abandoned instances that have no group among @sites. A killed trace of existing
 * events leaves only its instance, which a list of events would not show.
 */
void mention_abandoned_instances(struct arena *arena, const struct tracefs *tracefs,
				 const struct listed_sites *sites);
/*
 * Tries to remove the instance of the trace that owns the group, which the kernel allows only if
 * that trace was killed. Returns whether it is still running.
 */
bool clear_unless_running(struct change *change, const char *group);
