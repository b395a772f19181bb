/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a live trace that trace events record: the plan's own, and those that exist. */
#pragma once

#include "engine/tracefs/decoder.h"

struct tracefs_source {
	const struct tracefs *tracefs;
	struct recorder *recorder;
	struct record_decoder decoder;
	struct record next;
	bool has_next;
	uint64_t taken; /* records, whether or not they were hits */
};

/* What a plan asks of all its events, and so of those that exist too. */
struct question {
	const struct sdtprobe_plan_opts *opts;
	const struct request *sum, *sample; /* those of the options, parsed; or NULL */
};

/* @names has the names of @events. @existing is as in sdtprobe_trace_opts.events, or NULL. */
struct tracefs_job {
	const struct lowered_events *events;
	const struct timed_names *names;
	const char *existing;
	const struct question *question;
	const struct audience *audience;
	size_t buffer_kb;
};

/* Does all but switch the recorder on. Set source->tracefs, and leave the rest zero. */
err_t tracefs_source_open(struct tracefs_source *source, const struct tracefs_job *job);
/* Whether a record is ready. If so, source->next has its time. */
bool tracefs_source_peek(struct tracefs_source *source);
/* Takes that record. False if it is no hit, such as a stack that a trigger has added. */
bool tracefs_source_take(struct tracefs_source *source, struct tasks *tasks, struct hit *hit);
/* Adds what it has lost, counting all that was not taken. */
void tracefs_source_count(struct tracefs_source *source, struct sdtprobe_trace_totals *totals);
