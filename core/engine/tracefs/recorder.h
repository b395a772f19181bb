/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A private tracing instance, with private events, and its ring buffers. */
#pragma once

#include <event-parse.h>

#include "engine/tracefs/lowering.h"
#include "engine/tracefs/tracefs.h"

/* How long a record is held back, since a virtual CPU can stall for a whole time slice. */
#define RECORDER_MARGIN_NS UINT64_C(200000000)

struct record {
	uint64_t time_ns; /* by the kernel's own clock, which knows no time namespace */
	const uint8_t *data;
	size_t size;
	unsigned int cpu;
};

struct recorder;

/* Defines @events under a private group. First clears up after traces that were killed. */
err_t recorder_open(const struct tracefs *tracefs, struct lowered_events *events, size_t buffer_kb,
		    struct recorder **recorder);
/* The layout of an event's records. */
err_t recorder_format(struct recorder *recorder, const char *group, const char *name,
		      struct tep_event **format);
/* Keeps the hits of @pid, its threads and its children; with 0, of all but this process. */
err_t recorder_follow(struct recorder *recorder, pid_t pid);
/* With a NULL group, the private events. */
err_t recorder_enable(struct recorder *recorder, const char *group, const char *name);
err_t recorder_switch(struct recorder *recorder, bool is_on);
/* How many of the threads that it follows are alive. */
size_t recorder_survivors(const struct recorder *recorder);
/* Whether somebody else has switched it off, or removed its events. */
bool recorder_was_silenced(const struct recorder *recorder);

/* Gives the oldest record, until the next call. While recording, recent ones are held back. */
bool recorder_next(struct recorder *recorder, struct record *record);
/* All that the buffers took or turned away, and the hits that kprobes missed in any process. */
void recorder_count(struct recorder *recorder, uint64_t *offered, uint64_t *missed);
/* Also for a recorder that failed to open, or NULL. It may be called again, and never unwinds. */
err_t recorder_close(struct recorder *recorder);
/* The same from a signal handler, in a process that has closed its descriptors and will now die. */
void recorder_abandon(const struct recorder *recorder);
