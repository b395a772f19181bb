/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Records hits for a live trace, in a tracefs instance and with events that are private to this
 * process. Other users of tracefs are not disturbed, and everything is removed at the end.
 *
 * Open it, say whom to follow, enable the events, switch it on, read the records, and close it.
 */
#pragma once

#include <event-parse.h>

#include "engine/audience.h"
#include "engine/tracefs/lowering.h"
#include "engine/tracefs/tracefs.h"

/*
 * How long a record is held back, in case an older one is yet to appear in another CPU's buffer. It
 * is this long because a virtual CPU can stall for a whole time slice.
 */
#define RECORDER_MARGIN_NS UINT64_C(200000000)

struct record {
	uint64_t time_ns; /* by the kernel's own clock, which knows no time namespace */
	const uint8_t *data;
	size_t size;
	unsigned int cpu;
};

struct recorder;

/* For each CPU. Where memory is short a default is halved, down to the smallest. */
size_t default_buffer_kb(void);
#define SMALLEST_DEFAULT_KB ((size_t)1024)

/*
 * Makes the instance, switched off, and defines @events under a private group, which renames them.
 * First clears up after traces that were killed. @buffer_kb is for each CPU, or 0 for a default.
 */
err_t recorder_open(const struct tracefs *tracefs, struct lowered_events *events, size_t buffer_kb,
		    struct recorder **recorder);
/* The layout of an event's records. */
err_t recorder_format(struct recorder *recorder, const char *group, const char *name,
		      struct tep_event **format);
/* Keeps the hits of the audience's processes, and of any children that they have later. */
err_t recorder_follow(struct recorder *recorder, const struct audience *audience);
/* Enables an existing event in the instance or, with a NULL group, all the private events. */
err_t recorder_enable(struct recorder *recorder, const char *group, const char *name);
/* Starts or stops recording. */
err_t recorder_switch(struct recorder *recorder, bool is_on);
/* The threads that it follows now. */
struct strings recorder_threads(struct arena *arena, const struct recorder *recorder);
/* Whether somebody else has switched it off, or removed its events. */
bool recorder_was_silenced(const struct recorder *recorder);

/*
 * Gives the oldest record, which is valid until the next call. False if none is ready: while
 * recording, recent ones are held back.
 */
bool recorder_next(struct recorder *recorder, struct record *record);
/* After that was false: the time up to which no more records can come. */
uint64_t recorder_horizon(const struct recorder *recorder);
/*
 * *offered is the number of records that the buffers took or turned away. *missed is the number of
 * hits that the kprobes missed, in any process.
 */
void recorder_count(struct recorder *recorder, uint64_t *offered, uint64_t *missed);
/*
 * Removes the instance and the events. It also takes NULL or a recorder that failed to open, may be
 * called again, and never bails out.
 */
err_t recorder_close(struct recorder *recorder);
/* The same from a signal handler, in a process that has closed its descriptors and will now die. */
void recorder_abandon(const struct recorder *recorder);
