/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running trace: records in, hits out. */
#pragma once

#include "engine/tracefs/recorder.h"
#include "program/kernel.h"

/* Sets *trace before it changes the kernel, for the sake of a crash handler. */
err_t trace_start(const struct tracefs *tracefs, struct kernel *kernel, const struct events *events,
		  const struct sdtprobe_trace_opts *opts, struct sdtprobe_trace **trace);
/* Returns whether another batch is ready. */
bool trace_read(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each, void *data);
err_t trace_stop(struct sdtprobe_trace *trace);
err_t trace_finish(struct sdtprobe_trace *trace, const struct sdtprobe_trace_totals **totals);
void trace_abandon(const struct sdtprobe_trace *trace);
