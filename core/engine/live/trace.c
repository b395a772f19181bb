// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/live/trace.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "engine/bpf/source.h"
#include "engine/live/audience_opts.h"
#include "engine/why_no_hits.h"

struct trace {
	const struct context *context;
	struct arena *arena;
	struct audience audience;
	struct timed_names names;
	struct tracefs_source *tracefs; /* either may be NULL */
	struct bpf_source *bpf;
	struct tasks *tasks;
	enum sdtprobe_purpose purpose;
	struct sdtprobe_trace_totals losses;
	struct map events_hit; /* a set, by the address of each struct event */
	int64_t clock_offset_ns;
	uint64_t latest_ns;  /* the time of the last record */
	uint64_t settled_ns; /* a time before which no more hits can come; 0 if not yet taken */
	uint64_t checked_ns; /* when it last made sure that it was still recording */
	uint64_t tracefs_empty_ns; /* the time up to which tracefs is known to have no more */
	bool is_armed, is_silenced, is_stopped, is_finished;
};

/* Naming an address needs to know where each file is, and explaining silence which were mapped. */
static enum mapping_detail mappings_needed(const struct trace *trace)
{
	if ((trace->tracefs && trace->tracefs->decoder.shows_functions) ||
	    (trace->bpf && trace->bpf->shows_functions))
		return ALL_MAPPINGS;
	return vec_find(each, &trace->names.events, !each->event->is_kernel) ? MAPPED_FILES
									     : NO_MAPPINGS;
}

static struct lowered_events events_for(const struct trace *trace, bool bpf)
{
	struct lowered_events events = {};

	vec_each(lowered, &trace->names.events)
		if (!!lowered->captures == bpf)
			vec_push(trace->arena, &events, *lowered);
	return events;
}

static err_t open_sources(struct trace *trace, const struct trace_host *host,
			  const struct question *question, const struct sdtprobe_trace_opts *opts)
{
	struct lowered_events for_tracefs = events_for(trace, false),
			      for_bpf = events_for(trace, true);

	if (for_tracefs.count || opts->events) {
		trace->tracefs =
			arena_make(trace->arena, struct tracefs_source, .tracefs = host->tracefs);
		TRY(tracefs_source_open(
			trace->tracefs,
			&(struct tracefs_job){ &for_tracefs, &trace->names, opts->events, question,
					       &trace->audience, opts->buffer_kb }));
	}
	if (!for_bpf.count)
		return NULL;
	trace->bpf = arena_alloc(trace->arena, 1, sizeof(*trace->bpf));
	return bpf_source_open(trace->bpf,
			       &(struct bpf_job){ host->context, host->tracefs, host->bpf,
						  host->kernel, &for_bpf, &trace->names,
						  &trace->audience, opts, trace->purpose });
}

/* Never bails out. */
static err_t close_sources(struct trace *trace)
{
	err_t first = trace->bpf ? bpf_source_close(trace->bpf) : NULL;
	err_t second = trace->tracefs ? recorder_close(trace->tracefs->recorder) : NULL;

	if (first)
		sdtprobe_error_free(second);
	return first ?: second;
}

static void close_quietly(void *trace)
{
	sdtprobe_error_free(close_sources(trace));
}

static void close_unless_armed(void *object)
{
	struct trace *trace = object;

	if (!trace->is_armed)
		close_quietly(trace);
}

err_t trace_start(const struct trace_host *host, const struct lowered_events *events,
		  const struct question *question, const struct sdtprobe_trace_opts *opts,
		  struct trace **result)
{
	struct arena *arena = host->context->arena;
	struct trace *trace = *result = arena_make(
		arena, struct trace, .arena = arena, .context = host->context,
		.purpose = question->opts->purpose, .names = settle_timed_names(arena, events),
		.clock_offset_ns = time_namespace_offset_ns(arena));
	ON_SCOPE_EXIT(trace, close_unless_armed, trace);

	arena_defer(arena, close_quietly, trace);
	report_progress(host->context, SETTING_PROBES, 0, 0);
	TRY(audience_of(host->context, opts, &trace->audience));
	TRY(open_sources(trace, host, question, opts));
	trace->tasks =
		tasks_open(host->context, &trace->audience, mappings_needed(trace), trace->tracefs);
	if (trace->bpf)
		bpf_source_start(trace->bpf);
	if (trace->tracefs)
		TRY(recorder_switch(trace->tracefs->recorder, true));
	trace->is_armed = true;
	return NULL;
}

struct tasks *trace_tasks(const struct trace *trace)
{
	return trace->tasks;
}

static struct family *family_of(const struct trace *trace)
{
	return trace->bpf ? trace->bpf->attachments.family : NULL;
}

static void check_still_recording(struct trace *trace)
{
	trace->checked_ns = kernel_ns_ago(trace->clock_offset_ns, 0);
	if (family_of(trace))
		family_check(family_of(trace));
	if (trace->is_silenced || !trace->tracefs ||
	    !recorder_was_silenced(trace->tracefs->recorder))
		return;
	trace->is_silenced = true;
	say(trace->context, SDTPROBE_WARNING,
	    "another tool, such as trace-cmd reset, has switched this trace off; "
	    "hits since then are neither recorded nor counted as lost");
}

/* When no hits come, the tasks' records must still be consumed, or their buffers would fill. */
static void catch_up(struct trace *trace)
{
	tasks_advance(trace->tasks, trace->settled_ns);
	if (trace->settled_ns > trace->checked_ns + NS_PER_S)
		check_still_recording(trace);
	trace->settled_ns = 0;
}

enum source {
	FROM_NEITHER,
	FROM_TRACEFS,
	FROM_BPF,
};

/* A record of BPF's waits until tracefs, which holds its own back, can have no older one. */
static enum source find_oldest(struct trace *trace, uint64_t *time_ns)
{
	bool has_bpf = trace->bpf && bpf_source_peek(trace->bpf, time_ns);

	if (!trace->tracefs || (has_bpf && *time_ns <= trace->tracefs_empty_ns))
		return has_bpf ? FROM_BPF : FROM_NEITHER;
	if (!tracefs_source_peek(trace->tracefs)) {
		trace->tracefs_empty_ns = recorder_horizon(trace->tracefs->recorder);
		return has_bpf && *time_ns <= trace->tracefs_empty_ns ? FROM_BPF : FROM_NEITHER;
	}
	if (has_bpf && *time_ns <= trace->tracefs->next.time_ns)
		return FROM_BPF;
	*time_ns = trace->tracefs->next.time_ns;
	return FROM_TRACEFS;
}

/* tracefs follows threads only together with children, so those are left out here. */
static bool is_unwanted_child(const struct trace *trace, const struct task *task)
{
	const struct audience *audience = &trace->audience;

	return !audience->with_children && audience->processes.count &&
	       !audience_has_process(audience, task->pid);
}

enum trace_step trace_next(struct trace *trace, struct hit *hit)
{
	uint64_t time_ns = 0;
	enum source source;

	/* Taken before the buffers are found empty, and only once for a run of hits. */
	if (!trace->settled_ns)
		trace->settled_ns = kernel_ns_ago(trace->clock_offset_ns, RECORDER_MARGIN_NS);
	source = find_oldest(trace, &time_ns);
	if (!source) {
		catch_up(trace);
		return NOTHING_READY;
	}
	trace->latest_ns = MAXIMUM(trace->latest_ns, time_ns);
	tasks_advance(trace->tasks, trace->latest_ns);
	if (source == FROM_BPF ? !bpf_source_take(trace->bpf, trace->tasks, hit)
			       : !tracefs_source_take(trace->tracefs, trace->tasks, hit) ||
					 is_unwanted_child(trace, hit->task))
		return PASSED_OVER;
	set_add_number(trace->arena, &trace->events_hit, (uintptr_t)hit->type->event);
	/* Hits are shown in time order, but a duration needs the very times of its two ends. */
	hit->time_ns =
		(is_question(trace->purpose) ? time_ns : trace->latest_ns) + trace->clock_offset_ns;
	return FOUND_HIT;
}

uint64_t *trace_turns(const struct trace *trace)
{
	return trace->bpf ? &trace->bpf->shared.control->turns : NULL;
}

err_t trace_counts(struct trace *trace, struct arena *arena, struct engine_counts *counts)
{
	return trace->bpf ? bpf_source_counts(trace->bpf, arena, counts) : NULL;
}

static void mention_survivors(const struct trace *trace)
{
	const struct pids *processes = &trace->audience.processes;
	SCRATCH(scratch, trace->arena);
	struct strings threads;

	if (!processes->count || !trace->audience.with_children ||
	    vec_find(pid, processes, !kill(*pid, 0) || errno != ESRCH))
		return;
	threads = family_of(trace) ? family_threads(scratch, family_of(trace))
				   : recorder_threads(scratch, trace->tracefs->recorder);
	/* A zombie is still listed, but its exe link cannot be read. */
	if (vec_find(thread, &threads,
		     read_link(scratch, text_format(scratch, "/proc/%s/exe", *thread))))
		say(trace->context, SDTPROBE_NOTE,
		    "the trace ends with process %d, though some that it started are still "
		    "running; %s follows a daemon",
		    processes->at[0], option_name(trace->context, "sdtprobe_trace_opts.pid"));
}

err_t trace_stop(struct trace *trace)
{
	if (trace->is_stopped || trace->is_finished)
		return NULL;
	check_still_recording(trace);
	mention_survivors(trace);
	report_progress(trace->context, REMOVING_PROBES, 0, 0);
	if (trace->tracefs)
		TRY(recorder_switch(trace->tracefs->recorder, false));
	if (trace->bpf)
		bpf_source_stop(trace->bpf);
	trace->is_stopped = true;
	return NULL;
}

static err_t stop_and_count(struct trace *trace)
{
	err_t stopping = trace_stop(trace);

	if (trace->tracefs)
		tracefs_source_count(trace->tracefs, &trace->losses);
	if (trace->bpf)
		bpf_source_count(trace->bpf, &trace->losses);
	return stopping;
}

/* Apart from its caller, whose variables gcc would otherwise fear that bailing out clobbers. */
static err_t stop_and_count_guarded(struct trace *trace)
{
	return guarded(stop_and_count(trace));
}

static struct silent_probe silent_probe_of(struct arena *arena, const struct lowered_event *lowered)
{
	struct silent_probe probe = { .text = lowered->event->probe,
				      .asked_point = lowered->planned
							     ? lowered->planned->asked_point
							     : NULL };

	vec_each(site, &lowered->event->sites)
		if (!probe.files.count || *vec_last(&probe.files) != site->file)
			vec_push(arena, &probe.files, site->file);
	return probe;
}

static bool has_condition(const struct lowered_event *lowered)
{
	return lowered->planned && lowered->planned->sites.at[0].condition;
}

static void explain_probes_without_hits(struct trace *trace)
{
	const struct lowered_events *events = &trace->names.events;
	const struct pids *processes = &trace->audience.processes;
	struct silence silence = { .context = trace->context,
				   .pid = processes->count ? processes->at[0] : 0,
				   .had_no_hits = !trace->events_hit.count &&
						  !trace->losses.lost_in_buffer &&
						  !vec_find(each, events, has_condition(each)) };
	struct map files_hit = {};

	vec_each(each, events)
		if (!each->event->is_kernel &&
		    map_get_number(&trace->events_hit, (uintptr_t)each->event))
			set_add(trace->arena, &files_hit, each->event->sites.at[0].file->path);
	vec_each(each, events)
		if (!each->event->is_kernel &&
		    !map_get(&files_hit, each->event->sites.at[0].file->path))
			vec_push(trace->arena, &silence.probes,
				 silent_probe_of(trace->arena, each));
	tasks_advance(trace->tasks, kernel_ns_ago(trace->clock_offset_ns, 0));
	silence.mapped = tasks_mapped_files(trace->tasks);
	if (silence.mapped)
		explain_silence(&silence);
}

err_t trace_finish(struct trace *trace, struct sdtprobe_trace_totals *losses)
{
	err_t stopping, closing;

	if (trace->is_finished)
		return NULL;
	stopping = stop_and_count_guarded(trace);
	losses->lost_in_buffer = trace->losses.lost_in_buffer;
	losses->lost_in_kernel = trace->losses.lost_in_kernel;
	trace->is_finished = true;
	report_progress(trace->context, REMOVING_PROBES, 0, 0);
	closing = close_sources(trace);
	if (closing)
		sdtprobe_error_free(stopping);
	else if (!stopping && !trace->is_silenced)
		best_effort(explain_probes_without_hits(trace));
	return closing ?: stopping;
}

void trace_abandon(const struct trace *trace)
{
	if (trace && trace->bpf)
		bpf_source_abandon(trace->bpf);
	if (trace && trace->tracefs)
		recorder_abandon(trace->tracefs->recorder);
}
