// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/trace.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

#include "engine/tracefs/compare.h"
#include "engine/tracefs/decoder.h"
#include "engine/tracefs/delete.h"
#include "engine/tracefs/long_strings.h"
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/spelling.h"
#include "engine/why_no_hits.h"
#include "notes/store.h"

struct trace {
	const struct context *context;
	struct arena *arena;
	struct recorder *recorder;
	struct record_decoder decoder;
	struct tasks *tasks;
	struct sdtprobe_trace_totals totals;
	uint64_t other_records; /* such as the stacks that a trigger adds */
	pid_t pid;		/* whose tree it follows */
	int64_t clock_offset_ns;
	uint64_t settled_ns; /* a time before which no more hits can come; 0 if not yet taken */
	uint64_t checked_ns; /* when it last made sure that it was still recording */
	bool is_armed, is_silenced, is_stopped, is_finished;
};

/* What is in the kernel now, and what we have ever noted. */
struct existing {
	const struct tracefs *tracefs;
	struct listed_sites listed;
	struct notes notes;
};

static err_t add_existing(struct trace *trace, const struct existing *existing, const char *group,
			  const char *name)
{
	struct listed_sites sites = sites_of_event(trace->arena, &existing->listed, group, name);
	const struct event *noted = note_on_listed(trace->arena, &existing->notes, &sites);
	struct tep_event *format;

	TRY(recorder_format(trace->recorder, group, name, &format));
	if (existing->tracefs->abilities.panics_on_warning && sites.count &&
	    sites.at[0].kind == UPROBE)
		warn_of_long_strings(existing->tracefs,
				     text_format(trace->arena, "%s:%s", group, name),
				     sites.at[0].arguments);
	decoder_add_existing(&trace->decoder, group, name, format, noted);
	return recorder_enable(trace->recorder, group, name);
}

static err_t learn_existing_events(struct trace *trace, const struct tracefs *tracefs,
				   const char *filters)
{
	struct strings texts = text_split(trace->arena, filters, ",");
	char *available = try_read_file(trace->arena,
					tracefs_path(trace->arena, tracefs, "available_events"));
	struct strings events = text_split(trace->arena, available ?: "", ":\n");
	struct existing existing = { .tracefs = tracefs };
	struct map chosen = {};

	TRY(tracefs_list(trace->arena, tracefs, &existing.listed));
	notes_load(trace->arena, notes_folder(), &existing.notes);
	vec_each(text, &texts) {
		const struct filter *filter;
		bool matches = false;

		TRY(parse_filter(trace->arena, *text, &filter));
		for (size_t i = 0; i + 1 < events.count; i += 2) {
			const char *group = events.at[i], *name = events.at[i + 1];

			if (after_prefix(group, PRIVATE_PREFIX) ||
			    (!event_passes(trace->arena, filter, group, name) &&
			     !equal(*text, group)))
				continue;
			matches = true;
			if (set_add_number(trace->arena, &chosen, i))
				TRY(add_existing(trace, &existing, group, name));
		}
		if (!matches)
			return fail(SDTPROBE_ENOTFOUND, "no event matches '%s'", *text);
	}
	return NULL;
}

/* Naming an address needs to know where each file is, and explaining silence which were mapped. */
static enum mapping_detail mappings_needed(const struct trace *trace, const struct sharing *sharing)
{
	if (trace->decoder.shows_functions)
		return ALL_MAPPINGS;
	return vec_find(each, &sharing->shared, !each->event->is_kernel) ? MAPPED_FILES
									 : NO_MAPPINGS;
}

static err_t arm(struct trace *trace, const struct tracefs *tracefs, const struct sharing *sharing,
		 const struct sdtprobe_trace_opts *opts)
{
	TRY(recorder_follow(trace->recorder, opts->pid));
	if (opts->events)
		TRY(learn_existing_events(trace, tracefs, opts->events));
	TRY(recorder_enable(trace->recorder, NULL, NULL));
	trace->tasks = tasks_open(tracefs->context, opts->pid, mappings_needed(trace, sharing));
	return recorder_switch(trace->recorder, true);
}

static err_t check_abilities(const struct tracefs *tracefs, const struct lowered_events *events,
			     const struct sdtprobe_trace_opts *opts)
{
	const struct abilities *can = &tracefs->abilities;

	if (events->count && !(can->several_sites && can->constants))
		return with_hint(
			fail(SDTPROBE_EKERNEL,
			     "this kernel has no events with several sites and constant "
			     "arguments, which a trace needs"),
			"they came with Linux 5.4, and a trace of the whole system needs 5.7");
	if (!opts->pid && !can->excludes_pids)
		return with_hint(
			fail(SDTPROBE_EKERNEL,
			     "this kernel has no set_event_notrace_pid, which a trace of the "
			     "whole system needs to leave its own hits out"),
			"that came with Linux 5.7; a command can be traced without it, and "
			"a process with %s",
			option_name(tracefs->context, "sdtprobe_trace_opts.pid"));
	return NULL;
}

static void close_unless_armed(void *object)
{
	struct trace *trace = object;

	if (!trace->is_armed)
		sdtprobe_error_free(recorder_close(trace->recorder));
}

err_t trace_start(const struct tracefs *tracefs, const struct lowered_events *events,
		  const struct sdtprobe_trace_opts *opts, struct trace **result)
{
	struct arena *arena = tracefs->context->arena;
	struct trace *trace = *result = arena_make(
		arena, struct trace, .arena = arena, .pid = opts->pid, .context = tracefs->context,
		.decoder.arena = arena, .clock_offset_ns = time_namespace_offset_ns(arena));
	struct timed_names names = settle_timed_names(arena, events);
	struct sharing sharing = share_events(arena, &names.events);
	ON_SCOPE_EXIT(trace, close_unless_armed, trace);

	TRY(check_abilities(tracefs, events, opts));
	vec_each(shared, &sharing.shared)
		TRY(check_event(arena, shared->event));
	TRY(recorder_open(tracefs, &sharing.shared, opts->buffer_kb, &trace->recorder));
	TRY(decoder_add_shared(&trace->decoder, trace->recorder, &sharing, &names));
	TRY(arm(trace, tracefs, &sharing, opts));
	trace->is_armed = true;
	return NULL;
}

struct tasks *trace_tasks(const struct trace *trace)
{
	return trace->tasks;
}

static void check_still_recording(struct trace *trace)
{
	trace->checked_ns = kernel_ns_ago(trace->clock_offset_ns, 0);
	if (trace->is_silenced || !recorder_was_silenced(trace->recorder))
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

enum trace_step trace_next(struct trace *trace, struct hit *hit)
{
	struct record record;
	pid_t tid;

	/* Taken before the buffers are found empty, and only once for a run of hits. */
	if (!trace->settled_ns)
		trace->settled_ns = kernel_ns_ago(trace->clock_offset_ns, RECORDER_MARGIN_NS);
	if (!recorder_next(trace->recorder, &record)) {
		catch_up(trace);
		return NOTHING_READY;
	}
	if (!decode_record(&trace->decoder, &record, hit, &tid)) {
		trace->other_records++;
		return PASSED_OVER;
	}
	tasks_advance(trace->tasks, record.time_ns);
	hit->task = tasks_find(trace->tasks, tid);
	hit->time_ns = record.time_ns + trace->clock_offset_ns;
	trace->totals.recorded++;
	return FOUND_HIT;
}

err_t trace_stop(struct trace *trace)
{
	if (trace->is_stopped || trace->is_finished)
		return NULL;
	check_still_recording(trace);
	if (trace->pid && kill(trace->pid, 0) && errno == ESRCH &&
	    recorder_survivors(trace->recorder))
		say(trace->context, SDTPROBE_NOTE,
		    "the trace ends with process %d, though some that it started are still "
		    "running; %s follows a daemon",
		    trace->pid, option_name(trace->context, "sdtprobe_trace_opts.pid"));
	TRY(recorder_switch(trace->recorder, false));
	trace->is_stopped = true;
	return NULL;
}

static err_t stop_and_count(struct trace *trace)
{
	err_t stopping = trace_stop(trace);
	uint64_t offered;

	recorder_count(trace->recorder, &offered, &trace->totals.lost_in_kernel);
	trace->totals.lost_in_buffer =
		offered - MINIMUM(offered, trace->totals.recorded + trace->other_records);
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

static void explain_probes_without_hits(struct trace *trace)
{
	struct silence silence = { .context = trace->context,
				   .pid = trace->pid,
				   .had_no_hits = !trace->totals.recorded &&
						  !trace->totals.lost_in_buffer };
	struct map files_hit = {};

	vec_each(each, &trace->decoder.own_layouts)
		if (each->had_hits && !each->lowered->event->is_kernel)
			set_add(trace->arena, &files_hit,
				each->lowered->event->sites.at[0].file->path);
	vec_each(each, &trace->decoder.own_layouts) {
		const struct event *event = each->lowered->event;

		if (!event->is_kernel && !map_get(&files_hit, event->sites.at[0].file->path))
			vec_push(trace->arena, &silence.probes,
				 silent_probe_of(trace->arena, each->lowered));
	}
	tasks_advance(trace->tasks, kernel_ns_ago(trace->clock_offset_ns, 0));
	silence.mapped = tasks_mapped_files(trace->tasks);
	if (silence.mapped)
		explain_silence(&silence);
}

err_t trace_finish(struct trace *trace, const struct sdtprobe_trace_totals **totals)
{
	err_t stopping, closing;

	*totals = &trace->totals;
	if (trace->is_finished)
		return NULL;
	stopping = stop_and_count_guarded(trace);
	trace->is_finished = true;
	closing = recorder_close(trace->recorder);
	if (closing)
		sdtprobe_error_free(stopping);
	else if (!stopping && !trace->is_silenced)
		best_effort(explain_probes_without_hits(trace));
	return closing ?: stopping;
}

void trace_abandon(const struct trace *trace)
{
	if (trace)
		recorder_abandon(trace->recorder);
}
