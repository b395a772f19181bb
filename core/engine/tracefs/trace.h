/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running trace on the tracefs engine: events in, typed hits out. */
#pragma once

#include "engine/tasks.h"
#include "engine/tracefs/lowering.h"
#include "engine/tracefs/tracefs.h"
#include "model/hit.h"

struct trace;

/* Sets *trace before it changes the kernel, for the sake of a crash handler. */
err_t trace_start(const struct tracefs *tracefs, const struct lowered_events *events,
		  const struct sdtprobe_trace_opts *opts, struct trace **trace);
/* Who was running and what they had mapped, as of the last hit. */
struct tasks *trace_tasks(const struct trace *trace);

enum trace_step {
	NOTHING_READY,
	FOUND_HIT,
	PASSED_OVER, /* a record that is no hit, such as a stack that a trigger has added */
};

/* Takes the oldest record. */
enum trace_step trace_next(struct trace *trace, struct hit *hit);

/* These three are sdtprobe_trace_stop() and its like. A trace that is abandoned may be NULL. */
err_t trace_stop(struct trace *trace);
err_t trace_finish(struct trace *trace, const struct sdtprobe_trace_totals **totals);
void trace_abandon(const struct trace *trace);
