// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The Trace Event format, which Perfetto, chrome://tracing and speedscope read. A call is a
 * complete event and a hit an instant one, each on the track of its thread. The events of a track
 * must nest, and those of goroutines that share a thread need not, so each goroutine has a track of
 * its own.
 */
#include "base/json.h"
#include "report/print/printer.h"

/* Above every id that the kernel gives. */
#define FIRST_FLOW_TRACK (1 << 22)

struct track {
	uint64_t id;
	const char *comm; /* as it was last named */
};

static void open_event(struct sdtprobe_printer *printer, const char *phase, const char *name,
		       pid_t pid, uint64_t track)
{
	struct text *text = &printer->text;

	text_add(text, printer->has_begun ? ",\n{" : "{\"traceEvents\":[\n{");
	printer->has_begun = true;
	json_text(text, "ph", phase);
	json_text(text, "name", name);
	json_number(text, "pid", pid);
	json_number(text, "tid", track);
}

static void add_metadata(struct sdtprobe_printer *printer, const char *what, pid_t pid,
			 uint64_t track, const char *name)
{
	open_event(printer, "M", what, pid, track);
	json_open(&printer->text, "args", '{');
	json_text(&printer->text, "name", name);
	text_add(&printer->text, "}}");
}

/* Names the track when it is new, and again if its thread has been renamed. */
static uint64_t track_for(struct sdtprobe_printer *printer, pid_t pid, pid_t tid, uint64_t flow,
			  const char *comm)
{
	struct arena *arena = printer->text.arena;
	struct track **place = (struct track **)map_place_number(
		arena, &printer->tracks, flow ? pair_key(flow, pid) : (uint64_t)tid);
	struct track *track = *place;

	if (track && (flow || equal(track->comm, comm)))
		return track->id;
	track = *place = arena_make(arena, struct track,
				    flow ? FIRST_FLOW_TRACK + printer->tracks.count : (uint64_t)tid,
				    text_copy(arena, comm));
	if (set_add_number(arena, &printer->processes, pid) || (pid == tid && !flow))
		add_metadata(printer, "process_name", pid, track->id, comm);
	add_metadata(printer, "thread_name", pid, track->id,
		     flow && tid ? text_format(printer->scratch, "goroutine 0x%jx", (uintmax_t)flow)
				 : comm);
	return track->id;
}

static void add_microseconds(struct text *text, const char *key, uint64_t ns)
{
	json_number(text, key, ns / 1000);
	text_addf(text, ".%03u", (unsigned int)(ns % 1000));
}

static void print_hit(struct sdtprobe_printer *printer, const struct sdtprobe_hit *hit)
{
	struct text *text = &printer->text;

	open_event(printer, "i", strchr(hit->event, ':') + 1, hit->pid,
		   track_for(printer, hit->pid, hit->tid, hit->flow, hit->comm));
	json_text(text, "cat", hit->event);
	json_text(text, "s", "t");
	add_microseconds(text, "ts", hit->time_ns);
	json_open_values(text, "args", (struct value_list){ hit->values, hit->value_count });
	text_add(text, "}}");
}

/* One of the program's own values may have that name. */
static void add_argument(struct sdtprobe_printer *printer, struct value_list values,
			 const char *key, const char *json)
{
	json_raw(&printer->text,
		 vec_find(value, &values, equal((*value)->name, key))
			 ? text_format(printer->scratch, "$%s", key)
			 : key,
		 json);
}

static void print_call(struct sdtprobe_printer *printer, const struct sdtprobe_call *call)
{
	struct value_list values = { call->values, call->value_count };
	struct text *text = &printer->text;

	open_event(printer, "X", call->name, call->pid,
		   track_for(printer, call->pid, call->tid, call->flow, call->comm));
	json_text(text, "cat", call->event);
	add_microseconds(text, "ts", call->time_ns);
	add_microseconds(text, "dur", call->duration_ns);
	json_open_values(text, "args", values);
	if (call->result)
		add_argument(printer, values, "result", call->result->text);
	if (call->is_unfinished)
		add_argument(printer, values, "unfinished", "true");
	if (call->is_undecided)
		add_argument(printer, values, "undecided", "true");
	text_add(text, "}}");
	for (size_t i = 0; i < call->call_count; i++)
		print_call(printer, call->calls[i]);
}

static void print_end(struct sdtprobe_printer *printer)
{
	text_addf(&printer->text, "%s\n]}\n", printer->has_begun ? "" : "{\"traceEvents\":[");
}

const struct format timeline_format = { print_hit, print_call, NULL, print_end };
