// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a trace.dat with libtracecmd. */
#include "recording.h"

#include <trace-cmd.h>

#include "base/file.h"
#include "base/map.h"

struct reading {
	struct arena *arena;
	struct sdtprobe_tally *tally;
	struct sdtprobe_trace_totals *totals;
	struct map names; /* by event id */
	err_t error;
};

static int take_record(struct tracecmd_input *input, struct tep_record *record, UNUSED int cpu,
		       void *data)
{
	struct tep_handle *formats = tracecmd_get_tep(input);
	struct tep_event *event = tep_find_event_by_record(formats, record);
	struct reading *reading = data;
	void **name;

	/* The kernel says -1 when it knows of a loss but not its size. */
	reading->totals->lost_in_buffer += record->missed_events < 0 ? 1 : record->missed_events;
	if (!event)
		return 0;
	name = map_place_number(reading->arena, &reading->names, event->id);
	*name = *name ?: (void *)text_format(reading->arena, "%s:%s", event->system, event->name);
	reading->totals->recorded++;
	reading->error = sdtprobe_tally_add(
		reading->tally, &(struct sdtprobe_hit){ .size = sizeof(struct sdtprobe_hit),
							.time_ns = record->ts,
							.tid = tep_data_pid(formats, record),
							.event = *name });
	return reading->error ? -1 : 0;
}

static void close_input(void *input)
{
	tracecmd_close(input);
}

err_t read_recording(const char *path, struct sdtprobe_tally *tally,
		     struct sdtprobe_trace_totals *totals)
{
	struct arena *arena CLEANUP(arena_free_scoped) = arena_new();
	struct reading reading = { .arena = arena, .tally = tally, .totals = totals };
	struct tracecmd_input *top;
	SCOPED_FD fd = -1;

	TRY(open_regular(OUR_ROOT, path, &fd));
	tracecmd_set_loglevel(TEP_LOG_NONE);
	top = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top)
		return fail(SDTPROBE_EFILE, "%s is not a trace.dat, or it is damaged", path);
	arena_defer(arena, close_input, top);
	tracecmd_iterate_events(top, NULL, 0, take_record, &reading);
	for (int i = 0; i < tracecmd_buffer_instances(top) && !reading.error; i++) {
		struct tracecmd_input *instance = tracecmd_buffer_instance_handle(top, i);

		if (!instance)
			return fail(SDTPROBE_EFILE, "an instance in %s is damaged", path);
		arena_defer(arena, close_input, instance);
		tracecmd_iterate_events(instance, NULL, 0, take_record, &reading);
	}
	return reading.error;
}
