/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The trace events that a live trace defines for itself, under a private group. */
#pragma once

#include "engine/tracefs/change.h"
#include "engine/tracefs/lowering.h"

/* Removing them must work without memory, so all that it needs is made beforehand. */
struct private_events {
	const struct tracefs *tracefs;
	const char *group;
	struct events events;
	const char *events_files[PROBE_KINDS];
};

/* Clears up after traces that were killed, and chooses the group. It defines nothing yet. */
void private_events_begin(struct change *change, struct private_events *own);
/* Gives @events the group and names that begin with it, and adds them, all or none. */
err_t private_events_define(struct change *change, struct private_events *own,
			    struct lowered_events *events);
/* How many hits the kprobes among them, and among the set of names @others, have missed so far. */
uint64_t private_events_missed(const struct private_events *own, const struct map *others);
/* Returns 0 or an errno. What is gone already is no failure. A signal handler may call it. */
int private_events_remove(const struct private_events *own);
/* The error for that errno. */
MUST_CHECK err_t private_events_left(const struct private_events *own, int number);
/* For an errno from enabling them, or the event @name. NULL if it is none of the known ones. */
err_t explain_enabling(int number, const char *name);

/* For report_progress(), by either engine. */
#define SETTING_PROBES "setting the probes"
#define REMOVING_PROBES "removing the probes"
