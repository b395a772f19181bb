// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/trace.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

#include "engine/tracefs/compare.h"
#include "engine/tracefs/delete.h"
#include "engine/tracefs/long_strings.h"
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/shared_events.h"
#include "engine/tracefs/spelling.h"
#include "engine/tracefs/timed_names.h"
#include "notes/store.h"
#include "report/silence.h"
#include "report/symbolise.h"
#include "report/value.h"

#define BATCH 4096

struct column {
	struct field field;
	const struct tep_format_field *format;
};

/* How to print one event. */
struct printed_event {
	const struct event *event; /* NULL for an existing one */
	bool had_hits;
	const char *name, *entry_name;
	enum sdtprobe_edge edge;
	struct VEC(struct column) columns;
	const struct tep_format_field *frame, *flow;
	unsigned int frame_bias;
};

/* One kernel event: a printed one, or a shared one with the field that picks among several. */
struct source {
	const struct tep_format_field *tid, *selector;
	struct printed_event *printed;
};

struct sdtprobe_trace {
	struct arena *arena;
	struct recorder *recorder;
	struct map sources; /* by event id */
	struct VEC(struct printed_event) passengers;
	struct symboliser symboliser;
	struct value_style style;
	struct sdtprobe_trace_totals totals;
	uint64_t other_records; /* such as the stacks that a trigger adds */
	struct text texts;
	struct VEC(struct sdtprobe_value) values;
	struct VEC(const struct sdtprobe_value *) value_pointers;
	const struct context *context;
	pid_t pid; /* whose tree it follows */
	int64_t clock_offset_ns;
	uint64_t checked_ns;
	bool needs_mappings, is_armed, is_silenced, is_stopped, is_finished;
};

static const char *full_name(struct arena *arena, const char *group, const char *name)
{
	return text_format(arena, "%s:%s", group, name);
}

static void add_column(struct sdtprobe_trace *trace, struct printed_event *printed,
		       struct field field, const struct tep_format_field *format)
{
	trace->needs_mappings |= shows_a_place(&field.display);
	vec_push(trace->arena, &printed->columns, (struct column){ field, format });
	vec_reserve(trace->arena, &trace->values, printed->columns.count);
	vec_reserve(trace->arena, &trace->value_pointers, printed->columns.count);
}

static void add_source(struct sdtprobe_trace *trace, struct tep_event *format, struct source source)
{
	source.tid = tep_find_common_field(format, "common_pid");
	*map_place_number(trace->arena, &trace->sources, format->id) =
		arena_copy(trace->arena, &source, sizeof(source));
}

static struct printed_event describe_passenger(struct sdtprobe_trace *trace,
					       const struct passenger *passenger,
					       struct tep_event *format)
{
	const struct event *event = passenger->event;
	struct printed_event printed = { .event = event,
					 .name = full_name(trace->arena, event->group, event->name),
					 .frame_bias = event->frame_bias };

	if (event->entry) {
		printed.edge = event->edge;
		printed.entry_name =
			full_name(trace->arena, event->entry->group, event->entry->name);
	}
	for (size_t i = 0; format && i < event->fields.count; i++) {
		const struct tep_format_field *slot = tep_find_field(
			format, passenger->shared->fields.at[passenger->slots[i]].name);

		if (event->entry && equal(event->fields.at[i].name, FRAME_FIELD))
			printed.frame = slot;
		else if (event->entry)
			printed.flow = slot;
		else if (slot)
			add_column(trace, &printed, event->fields.at[i], slot);
	}
	return printed;
}

static err_t learn_private_events(struct sdtprobe_trace *trace, const struct sharing *sharing)
{
	struct map formats = {};

	vec_each(shared, &sharing->shared) {
		struct tep_event *format;

		if ((*shared)->is_skipped)
			continue;
		TRY(recorder_format(trace->recorder, (*shared)->group, (*shared)->name, &format));
		add_source(trace, format,
			   (struct source){ .selector = tep_find_field(
						    format, (*shared)->fields.at[0].name) });
		*map_place(trace->arena, &formats, (*shared)->name) = format;
	}
	vec_each(passenger, &sharing->passengers)
		vec_push(trace->arena, &trace->passengers,
			 describe_passenger(trace, passenger,
					    map_get(&formats, passenger->shared->name)));
	return NULL;
}

/* What is in the kernel now, and what we have ever noted. */
struct existing {
	const struct tracefs *tracefs;
	struct listed_sites listed;
	struct notes notes;
};

static err_t add_existing(struct sdtprobe_trace *trace, const struct existing *existing,
			  const char *group, const char *name)
{
	struct printed_event *printed = arena_make(trace->arena, struct printed_event,
						   .name = full_name(trace->arena, group, name));
	struct listed_sites sites = sites_of_event(trace->arena, &existing->listed, group, name);
	const struct event *noted = note_on_listed(trace->arena, &existing->notes, &sites);
	struct tep_event *format;

	TRY(recorder_format(trace->recorder, group, name, &format));
	if (existing->tracefs->abilities.panics_on_warning && sites.count &&
	    sites.at[0].kind == UPROBE)
		warn_of_long_strings(existing->tracefs, printed->name, sites.at[0].arguments);
	for (const struct tep_format_field *each = format->format.fields; each; each = each->next) {
		const struct field *field =
			noted ? vec_find(own, &noted->fields, field_fits_format(own, each)) : NULL;

		if (!is_reserved_field(each->name))
			add_column(trace, printed, field ? *field : field_of_format(each), each);
	}
	add_source(trace, format, (struct source){ .printed = printed });
	return recorder_enable(trace->recorder, group, name);
}

static err_t learn_existing_events(struct sdtprobe_trace *trace, const struct tracefs *tracefs,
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

static err_t arm(struct sdtprobe_trace *trace, const struct tracefs *tracefs,
		 const struct sharing *sharing, const struct sdtprobe_trace_opts *opts)
{
	TRY(learn_private_events(trace, sharing));
	TRY(recorder_follow(trace->recorder, opts->pid));
	if (opts->events)
		TRY(learn_existing_events(trace, tracefs, opts->events));
	TRY(recorder_enable(trace->recorder, NULL, NULL));
	trace->symboliser.tasks =
		tasks_open(tracefs->context, opts->pid,
			   trace->needs_mappings				     ? ALL_MAPPINGS
			   : vec_find(event, &sharing->shared, !(*event)->is_kernel) ? MAPPED_FILES
										     : NO_MAPPINGS);
	return recorder_switch(trace->recorder, true);
}

static err_t check_abilities(const struct tracefs *tracefs, const struct events *events,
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
	struct sdtprobe_trace *trace = object;

	if (!trace->is_armed)
		sdtprobe_error_free(recorder_close(trace->recorder));
}

err_t trace_start(const struct tracefs *tracefs, struct kernel *kernel, const struct events *events,
		  const struct sdtprobe_trace_opts *opts, struct sdtprobe_trace **result)
{
	struct arena *arena = tracefs->context->arena;
	struct sdtprobe_trace *trace = *result = arena_make(
		arena, struct sdtprobe_trace, .arena = arena, .pid = opts->pid,
		.context = tracefs->context,
		.symboliser = { .context = tracefs->context, .kernel = kernel },
		.texts.arena = arena, .clock_offset_ns = time_namespace_offset_ns(arena));
	struct events settled = settle_timed_events(arena, events);
	struct sharing sharing = share_events(arena, &settled);
	ON_SCOPE_EXIT(trace, close_unless_armed, trace);

	TRY(check_abilities(tracefs, events, opts));
	vec_each(shared, &sharing.shared)
		TRY(check_event(arena, *shared));
	trace->style = (struct value_style){ opts->json_values, symbolise, &trace->symboliser };
	TRY(recorder_open(tracefs, &sharing.shared, opts->buffer_kb, &trace->recorder));
	TRY(arm(trace, tracefs, &sharing, opts));
	trace->is_armed = true;
	return NULL;
}

static uint64_t number_in(const struct tep_format_field *format, struct bytes record)
{
	return format ? raw_number(raw_value_of(format, record, HOST_IS_BIG_ENDIAN)) : 0;
}

static void format_values(struct sdtprobe_trace *trace, const struct printed_event *printed,
			  struct bytes record)
{
	const char *text;

	trace->texts.count = 0;
	vec_each(column, &printed->columns) {
		format_value(&trace->texts, &column->field,
			     raw_value_of(column->format, record, HOST_IS_BIG_ENDIAN),
			     &trace->style);
		text_add_char(&trace->texts, '\0');
	}
	text = trace->texts.at;
	for (size_t i = 0; i < printed->columns.count; text += strlen(text) + 1, i++) {
		trace->values.at[i] =
			(struct sdtprobe_value){ printed->columns.at[i].field.name, text };
		trace->value_pointers.at[i] = &trace->values.at[i];
	}
}

static void deliver(struct sdtprobe_trace *trace, const struct record *record,
		    sdtprobe_hit_fn *each, void *data)
{
	struct bytes bytes = { record->data, record->size };
	struct reader id = reader_of(bytes, HOST_IS_BIG_ENDIAN);
	const struct source *source = map_get_number(&trace->sources, read_number(&id, 2));
	struct printed_event *printed = source ? source->printed : NULL;
	const struct task *task;
	uint64_t frame;

	if (source && source->selector &&
	    number_in(source->selector, bytes) < trace->passengers.count)
		printed = &trace->passengers.at[number_in(source->selector, bytes)];
	if (!printed) {
		trace->other_records++;
		return;
	}
	tasks_advance(trace->symboliser.tasks, record->time_ns);
	task = trace->symboliser.task =
		tasks_find(trace->symboliser.tasks, (pid_t)number_in(source->tid, bytes));
	format_values(trace, printed, bytes);
	frame = number_in(printed->frame, bytes);
	trace->totals.recorded++;
	printed->had_hits = true;
	each(&(struct sdtprobe_hit){ .size = sizeof(struct sdtprobe_hit),
				     .time_ns = record->time_ns + trace->clock_offset_ns,
				     .comm = task->comm,
				     .pid = task->pid,
				     .tid = task->tid,
				     .event = printed->name,
				     .value_count = printed->columns.count,
				     .values = trace->value_pointers.at,
				     .edge = printed->edge,
				     .entry_event = printed->entry_name,
				     .flow = task->tid ? number_in(printed->flow, bytes)
						       : SDTPROBE_IDLE_FLOW(record->cpu),
				     .frame = frame ? frame - printed->frame_bias : 0 },
	     data);
}

static void check_still_recording(struct sdtprobe_trace *trace)
{
	trace->checked_ns = kernel_ns_ago(trace->clock_offset_ns, 0);
	if (trace->is_silenced || !recorder_was_silenced(trace->recorder))
		return;
	trace->is_silenced = true;
	say(trace->context, SDTPROBE_WARNING,
	    "another tool, such as trace-cmd reset, has switched this trace off; "
	    "hits since then are neither recorded nor counted as lost");
}

bool trace_read(struct sdtprobe_trace *trace, sdtprobe_hit_fn *each, void *data)
{
	/* When no hits come, perf's records are still consumed. */
	uint64_t settled_ns = kernel_ns_ago(trace->clock_offset_ns, RECORDER_MARGIN_NS);
	struct record record;

	for (int i = 0; i < BATCH; i++) {
		if (!recorder_next(trace->recorder, &record)) {
			tasks_advance(trace->symboliser.tasks, settled_ns);
			if (settled_ns > trace->checked_ns + NS_PER_S)
				check_still_recording(trace);
			return false;
		}
		deliver(trace, &record, each, data);
	}
	return true;
}

err_t trace_stop(struct sdtprobe_trace *trace)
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

static err_t stop_and_count(struct sdtprobe_trace *trace)
{
	err_t stopping = trace_stop(trace);
	uint64_t offered;

	recorder_count(trace->recorder, &offered, &trace->totals.lost_in_kernel);
	trace->totals.lost_in_buffer =
		offered - MINIMUM(offered, trace->totals.recorded + trace->other_records);
	return stopping;
}

static err_t stop_and_count_guarded(struct sdtprobe_trace *trace)
{
	return guarded(stop_and_count(trace));
}

static void explain_probes_without_hits(struct sdtprobe_trace *trace)
{
	struct silence silence = { .context = trace->context,
				   .pid = trace->pid,
				   .had_no_hits = !trace->totals.recorded &&
						  !trace->totals.lost_in_buffer };
	struct map files_hit = {};

	vec_each(each, &trace->passengers)
		if (each->had_hits && !each->event->is_kernel)
			set_add(trace->arena, &files_hit, each->event->sites.at[0].file->path);
	vec_each(each, &trace->passengers)
		if (!each->event->is_kernel &&
		    !map_get(&files_hit, each->event->sites.at[0].file->path))
			vec_push(trace->arena, &silence.events, (struct event *)each->event);
	tasks_advance(trace->symboliser.tasks, kernel_ns_ago(trace->clock_offset_ns, 0));
	silence.mapped = tasks_mapped_files(trace->symboliser.tasks);
	if (silence.mapped)
		explain_silence(&silence);
}

err_t trace_finish(struct sdtprobe_trace *trace, const struct sdtprobe_trace_totals **totals)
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

void trace_abandon(const struct sdtprobe_trace *trace)
{
	recorder_abandon(trace->recorder);
}
