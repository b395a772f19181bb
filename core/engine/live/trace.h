/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A running trace: events in, typed hits out. Each event is recorded by the engine that lowered it,
 * and this merges the two streams.
 */
#pragma once

#include "engine/bpf/abilities.h"
#include "engine/tasks.h"
#include "engine/tracefs/source.h"
#include "model/counters.h"
#include "model/hit.h"
#include "program/kernel.h"

struct trace;

/* What the session knows of the machine. */
struct trace_host {
	const struct context *context;
	const struct tracefs
		*tracefs; /* NULL if it is not to be had, and then none of its events are */
	const struct bpf_abilities *bpf;
	struct kernel *kernel;
};

/* Sets *trace before it changes the kernel, for the sake of a crash handler. */
err_t trace_start(const struct trace_host *host, const struct lowered_events *events,
		  const struct question *question, const struct sdtprobe_trace_opts *opts,
		  struct trace **trace);
/* Who was running and what they had mapped, as of the last hit. */
struct tasks *trace_tasks(const struct trace *trace);

/* Takes the oldest record. */
enum trace_step trace_next(struct trace *trace, struct hit *hit);

/* The count of hits towards max_hits, if the kernel keeps one. It is gone once that is finished. */
uint64_t *trace_turns(const struct trace *trace);
/* What the kernel has counted by itself. *@counts must be empty. */
err_t trace_counts(struct trace *trace, struct arena *arena, struct engine_counts *counts);

/* These three are sdtprobe_trace_stop() and its like. A trace that is abandoned may be NULL. */
err_t trace_stop(struct trace *trace);
err_t trace_finish(struct trace *trace, struct sdtprobe_trace_totals *losses);
void trace_abandon(const struct trace *trace);
