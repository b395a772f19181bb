// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entry points for tracing: an engine or a recording gives hits, and report/ makes answers. */
#include "engine/live/trace.h"

#include "api/session.h"
#include "base/clock.h"
#include "report/answers.h"

#define RECORDS_IN_A_BATCH 4096
/*
 * Where the probes are in our own libc, each hit that we show costs dozens of traps. The caller
 * must not have to wait for thousands of those before it can stop the trace.
 */
#define LONGEST_BATCH_NS (NS_PER_S / 20)
#define RECORDS_BETWEEN_CLOCKS 16
#define NS_BETWEEN_SWEEPS UINT64_C(200000000)

struct sdtprobe_trace {
	struct trace *engine; /* one of these two is NULL */
	struct replay *replay;
	struct answers answers;
	uint64_t duration_ns;
	uint64_t swept_ns;   /* when the calls of threads that have exited were last given up */
	uint64_t stopped_ns; /* 0 while it runs */
	bool is_finished;
	bool is_torn; /* memory ran out in the middle of a hit */
	struct engine_counts final_counts;
	struct arena *last_table;
};

static bool name_recorded_address(uint64_t address, uint64_t within, struct text *name,
				  void *replay)
{
	uint64_t start;
	const char *function = replay_function_at(replay, within, &start);

	if (function)
		text_add_place(name, function, address - start);
	return function;
}

static err_t start_replay(struct sdtprobe_trace *trace, struct replay *replay,
			  const struct sdtprobe_trace_opts *opts)
{
	struct value_style *style = &trace->answers.printer.style;

	if (replay->is_started || opts->events || opts->pid || opts->more_pid_count || opts->cgroup)
		return fail(SDTPROBE_EUSAGE,
			    "a recording is read once, and takes no events, processes or cgroup");
	style->name_address = name_recorded_address;
	style->data = trace->replay = replay;
	replay_start(replay);
	return NULL;
}

/* They are open already, and a process that has gone may have taken its files with it. */
static void add_probed_files(struct symboliser *symboliser, const struct lowered_events *events)
{
	const struct probed_file *last = NULL;

	vec_each(lowered, events) {
		vec_each(site, &lowered->event->sites) {
			if (site->file != last && !lowered->event->is_kernel)
				symboliser_add_target(symboliser, target_of_file(site->file));
			last = site->file;
		}
	}
}

static err_t start_live(struct sdtprobe_trace *trace, struct sdtprobe_plan *plan,
			const struct sdtprobe_trace_opts *opts)
{
	struct sdtprobe *session = plan->session;
	struct answers *answers = &trace->answers;

	if (opts->events && is_question(answers->purpose) && !makes_table(answers->purpose))
		return fail(SDTPROBE_EUSAGE,
			    "events that exist can be shown or counted, but not as calls");
	if (opts->events || vec_find(each, &plan->events, !each->captures))
		TRY(session_connect(session));
	add_probed_files(&answers->printer.symboliser, &plan->events);
	/* Nothing may allocate once the trace is armed, since a failure would leave it so. */
	TRY(trace_start(&(struct trace_host){ &session->context,
					      session->tracefs.path ? &session->tracefs : NULL,
					      session->bpf, &session->kernel },
			&plan->events, &(struct question){ &plan->opts, plan->sum, plan->sample },
			opts, &trace->engine));
	answers->printer.symboliser.tasks = trace_tasks(trace->engine);
	answers->turns = trace_turns(trace->engine) ?: answers->turns;
	answers->deadline_ns = opts->duration_ns ? monotonic_ns_ago(0) + opts->duration_ns : 0;
	return NULL;
}

static err_t start(struct sdtprobe_plan *plan, const struct sdtprobe_trace_opts *given,
		   struct sdtprobe_trace **result)
{
	TAKE_OPTS(sdtprobe_trace_opts, opts, given);
	struct sdtprobe *session = plan->session;
	struct arena *arena = session->context.arena;
	struct sdtprobe_trace *trace;

	if (!plan->events.count && !plan->replay.events.count && !opts.events)
		return fail(SDTPROBE_EUSAGE, "there is nothing to trace");
	if (opts.max_keys > LARGEST_MOST_KEYS)
		return fail(SDTPROBE_EUSAGE, "%s can be at most %d",
			    option_name(&session->context, "sdtprobe_trace_opts.max_keys"),
			    LARGEST_MOST_KEYS);
	trace = *result = arena_make(arena, struct sdtprobe_trace, .duration_ns = opts.duration_ns,
				     .last_table = arena_child(arena));
	answers_init(&trace->answers, &session->context, &session->kernel, &plan->opts, &opts);
	return plan->replay.events.count ? start_replay(trace, &plan->replay, &opts)
					 : start_live(trace, plan, &opts);
}

err_t sdtprobe_trace_start(struct sdtprobe_plan *plan, const struct sdtprobe_trace_opts *opts,
			   struct sdtprobe_trace **trace)
{
	err_t error = guarded(start(plan, opts, trace));

	if (error)
		*trace = NULL;
	return error;
}

/* A recording's time goes by its records, from the first. */
static enum trace_step next_recorded(struct sdtprobe_trace *trace, struct hit *hit)
{
	struct answers *answers = &trace->answers;
	struct replay *replay = trace->replay;
	enum trace_step step = replay_next(replay, hit);

	if (trace->duration_ns && !answers->deadline_ns)
		answers->deadline_ns = replay->record.time_ns + trace->duration_ns;
	replay->is_over |= answers_have_enough(answers) ||
			   (answers->deadline_ns && replay->record.time_ns > answers->deadline_ns);
	return step;
}

/* For when all the hits so far have been taken. */
static void give_up_calls(struct sdtprobe_trace *trace)
{
	uint64_t now_ns = monotonic_ns_ago(0);

	if (trace->stopped_ns) {
		answers_give_up(&trace->answers, NULL,
				trace->replay ? trace->replay->record.time_ns : trace->stopped_ns);
	} else if (trace->engine && now_ns > trace->swept_ns + NS_BETWEEN_SWEEPS) {
		trace->swept_ns = now_ns;
		answers_give_up(&trace->answers, trace_tasks(trace->engine), 0);
	}
}

/* Returns whether another batch is ready. */
static bool read_batch(struct sdtprobe_trace *trace)
{
	uint64_t start_ns = monotonic_ns_ago(0);

	for (int i = 1; i <= RECORDS_IN_A_BATCH && !trace->is_finished; i++) {
		struct hit hit;
		enum trace_step step = trace->replay ? next_recorded(trace, &hit)
						     : trace_next(trace->engine, &hit);

		if (step == NOTHING_READY) {
			give_up_calls(trace);
			return false;
		}
		if (step == FOUND_HIT)
			answers_take(&trace->answers, &hit);
		if (!trace->replay && !(i % RECORDS_BETWEEN_CLOCKS) &&
		    monotonic_ns_ago(LONGEST_BATCH_NS) > start_ns)
			break;
	}
	return !trace->is_finished;
}

static err_t check_whole(const struct sdtprobe_trace *trace)
{
	return trace->is_torn
		       ? fail(SDTPROBE_ENOMEM,
			      "memory ran out while the trace was read, so it can only be finished")
		       : NULL;
}

static err_t read_answers(struct sdtprobe_trace *trace, bool wants_calls, bool *more)
{
	enum sdtprobe_purpose purpose = trace->answers.purpose;

	if (wants_calls != (is_question(purpose) && !makes_table(purpose)))
		return fail(SDTPROBE_EUSAGE, "the plan is %sfor calls or trees",
			    wants_calls ? "not " : "");
	TRY(check_whole(trace));
	*more = read_batch(trace);
	return NULL;
}

static err_t read_guarded(struct sdtprobe_trace *trace, bool wants_calls, bool *more)
{
	err_t error = guarded(read_answers(trace, wants_calls, more));

	trace->is_torn |= error && is_question(trace->answers.purpose) &&
			  sdtprobe_error_code(error) == SDTPROBE_ENOMEM;
	return error;
}

err_t sdtprobe_trace_read(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each, void *data,
			  bool *more)
{
	trace->answers.each_hit = each;
	trace->answers.data = data;
	return read_guarded(trace, false, more);
}

err_t sdtprobe_trace_read_calls(struct sdtprobe_trace *trace, sdtprobe_call_fn *each, void *data,
				bool *more)
{
	trace->answers.each_call = each;
	trace->answers.data = data;
	return read_guarded(trace, true, more);
}

static err_t take_table(struct sdtprobe_trace *trace, const struct sdtprobe_table **result)
{
	struct engine_counts counts =
		trace->is_finished ? trace->final_counts : (struct engine_counts){};
	struct answers *answers = &trace->answers;
	struct sdtprobe_table *table;

	if (!makes_table(answers->purpose))
		return fail(SDTPROBE_EUSAGE, "the plan is not for a table");
	TRY(check_whole(trace));
	arena_reset(trace->last_table);
	if (trace->engine && !trace->is_finished)
		TRY(trace_counts(trace->engine, trace->last_table, &counts));
	*result = table = table_snapshot(trace->last_table, &answers->table, &counts,
					 answers->tally, trace->stopped_ns);
	if (!trace->stopped_ns)
		table->time_ns =
			trace->replay ? trace->replay->record.time_ns : monotonic_ns_ago(0);
	return NULL;
}

err_t sdtprobe_trace_table(struct sdtprobe_trace *trace, const struct sdtprobe_table **table)
{
	return guarded(take_table(trace, table));
}

bool sdtprobe_trace_is_over(const struct sdtprobe_trace *trace)
{
	const struct answers *answers = &trace->answers;

	if (trace->replay)
		return trace->replay->is_over;
	return answers_have_enough(answers) ||
	       (answers->deadline_ns && monotonic_ns_ago(0) >= answers->deadline_ns);
}

static err_t stop(struct sdtprobe_trace *trace)
{
	if (trace->engine)
		TRY(trace_stop(trace->engine));
	else
		trace->replay->is_over = true;
	trace->stopped_ns = trace->stopped_ns ?: monotonic_ns_ago(0);
	return NULL;
}

err_t sdtprobe_trace_stop(struct sdtprobe_trace *trace)
{
	return guarded(stop(trace));
}

/* The kernel's counts end with its maps. */
static err_t take_final_counts(struct sdtprobe_trace *trace)
{
	struct answers *answers = &trace->answers;

	TRY(stop(trace));
	if (trace->engine)
		TRY(trace_counts(trace->engine, answers->arena, &trace->final_counts));
	answers_count_up(answers, &trace->final_counts);
	return NULL;
}

static err_t finish_engine(struct sdtprobe_trace *trace)
{
	return trace->engine ? guarded(trace_finish(trace->engine, &trace->answers.totals)) : NULL;
}

static err_t count_guarded(struct sdtprobe_trace *trace)
{
	return guarded(take_final_counts(trace));
}

err_t sdtprobe_trace_finish(struct sdtprobe_trace *trace,
			    const struct sdtprobe_trace_totals **totals)
{
	struct answers *answers = &trace->answers;
	err_t counting, closing;

	*totals = &answers->totals;
	if (trace->is_finished)
		return NULL;
	counting = count_guarded(trace);
	trace->is_finished = true;
	answers->own_turns = *answers->turns;
	answers->turns = &answers->own_turns;
	closing = finish_engine(trace);
	if (closing)
		sdtprobe_error_free(counting);
	return closing ?: counting;
}

void sdtprobe_trace_abandon(struct sdtprobe_trace *trace)
{
	trace_abandon(trace->engine);
}
