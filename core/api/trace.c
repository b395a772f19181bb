// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entry points for tracing: an engine delivers hits, and report/ prints or tallies them. */
#include "engine/live/trace.h"

#include "api/session.h"
#include "report/hits.h"
#include "report/tally.h"

#define RECORDS_IN_A_BATCH 4096

/* The public handle is the inner object under another name. */
#define INNER(type, handle) ((struct type *)(handle))

struct sdtprobe_trace {
	struct trace *engine;
	struct hit_printer printer;
};

static err_t start(struct sdtprobe_plan *plan, const struct sdtprobe_trace_opts *given,
		   struct sdtprobe_trace **result)
{
	TAKE_OPTS(sdtprobe_trace_opts, opts, given);
	struct sdtprobe *session = plan->session;
	struct sdtprobe_trace *trace;

	if (!plan->events.count && !opts.events)
		return fail(SDTPROBE_EUSAGE, "there is nothing to trace");
	if (opts.events || vec_find(each, &plan->events, !each->captures))
		TRY(session_connect(session));
	trace = *result = arena_alloc(session->context.arena, 1, sizeof(*trace));
	/* Nothing may allocate once the trace is armed, since a failure would leave it so. */
	trace->printer = hit_printer_for(&session->context, &session->kernel, opts.json_values);
	TRY(trace_start(&(struct trace_host){ &session->context,
					      session->tracefs.path ? &session->tracefs : NULL,
					      session->bpf, &session->kernel },
			&plan->events, &opts, &trace->engine));
	trace->printer.symboliser.tasks = trace_tasks(trace->engine);
	return NULL;
}

err_t sdtprobe_trace_start(struct sdtprobe_plan *plan, const struct sdtprobe_trace_opts *opts,
			   struct sdtprobe_trace **trace)
{
	err_t error = guarded(start(plan, opts, trace));

	if (error)
		*trace = NULL;
	return error;
}

/* Returns whether another batch is ready. */
static bool read_batch(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each, void *data)
{
	for (int i = 0; i < RECORDS_IN_A_BATCH; i++) {
		struct sdtprobe_hit printed;
		struct hit hit;
		enum trace_step step = trace_next(trace->engine, &hit);

		if (step == NOTHING_READY)
			return false;
		if (step == PASSED_OVER)
			continue;
		printed = print_hit(&trace->printer, &hit);
		each(&printed, data);
	}
	return true;
}

err_t sdtprobe_trace_read(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each, void *data,
			  bool *more)
{
	return guarded((*more = read_batch(trace, each, data), NULL));
}

err_t sdtprobe_trace_stop(struct sdtprobe_trace *trace)
{
	return guarded(trace_stop(trace->engine));
}

err_t sdtprobe_trace_finish(struct sdtprobe_trace *trace,
			    const struct sdtprobe_trace_totals **totals)
{
	return guarded(trace_finish(trace->engine, totals));
}

void sdtprobe_trace_abandon(struct sdtprobe_trace *trace)
{
	trace_abandon(trace->engine);
}

err_t sdtprobe_tally_new(struct sdtprobe *session, struct sdtprobe_tally **tally)
{
	return guarded((*tally = (struct sdtprobe_tally *)tally_new(session->context.arena), NULL));
}

err_t sdtprobe_tally_add(struct sdtprobe_tally *tally, const struct sdtprobe_hit *given)
{
	TAKE_OPTS(sdtprobe_hit, hit, given);

	return guarded((tally_add(INNER(tally, tally), &hit), NULL));
}

err_t sdtprobe_tally_report(struct sdtprobe_tally *tally, sdtprobe_count_fn *each_count,
			    sdtprobe_latency_fn *each_latency, void *data)
{
	return guarded((tally_report(INNER(tally, tally), each_count, each_latency, data), NULL));
}
