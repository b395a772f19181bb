// SPDX-License-Identifier: LGPL-2.1-or-later
#include "engine/tracefs/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/map.h"
#include "engine/tracefs/buffers.h"
#include "engine/tracefs/event_users.h"
#include "engine/tracefs/pids.h"
#include "engine/tracefs/private_events.h"

/* The default size for each CPU, which is reduced where all together would exceed the second. */
#define DEFAULT_BUFFER_KB ((size_t)16384)
#define ALL_BUFFERS_KB ((size_t)262144)

struct recorder {
	const struct tracefs *tracefs;
	struct arena *arena;
	const char *name; /* of the instance, and of the events' group */
	struct tracefs_instance *instance;
	int claim; /* a file in the instance; while it is open, nobody can remove that */
	struct tep_handle *formats;
	struct buffers *buffers;
	struct map existing;	/* the names of other events that it records */
	uint64_t missed_before; /* the kprobes' count of misses when recording began */
	const char *enabled;	/* the file by which it last enabled events */
	bool is_on, is_closed;
	/* Taking it all down must work without memory, so what that needs is made beforehand. */
	const char *folder, *enable_file;
	struct private_events own;
};

/* Writes to a file of the instance. After a failure, errno says why. */
static err_t write_setting(struct recorder *recorder, const char *file, const char *text)
{
	SCRATCH(scratch, recorder->arena);

	errno = tracefs_put(scratch, recorder->tracefs,
			    text_format(scratch, "instances/%s/%s", recorder->name, file), text);
	return errno ? fail_errno("cannot write '%.40s' to %s", text, file) : NULL;
}

size_t default_buffer_kb(void)
{
	size_t share = ALL_BUFFERS_KB / MAXIMUM(sysconf(_SC_NPROCESSORS_CONF), 1);

	return MAXIMUM(MINIMUM(DEFAULT_BUFFER_KB, share), SMALLEST_DEFAULT_KB);
}

/* A size that was asked for must be had. The default is halved until the kernel has the memory. */
static err_t size_buffers(struct recorder *recorder, size_t wanted_kb)
{
	for (size_t kb = wanted_kb ?: default_buffer_kb();; kb /= 2) {
		err_t error = write_setting(recorder, "buffer_size_kb",
					    text_format(recorder->arena, "%zu", kb));

		if (!error || errno != ENOMEM || wanted_kb || kb <= SMALLEST_DEFAULT_KB)
			return error;
		sdtprobe_error_free(error);
	}
}

static err_t create_instance(struct recorder *recorder)
{
	struct arena *arena = recorder->arena;
	const char *name = recorder->name = recorder->own.group;

	recorder->folder = text_format(arena, "%s/instances/%s", recorder->tracefs->path, name);
	recorder->enable_file = text_format(arena, "%s/events/enable", recorder->folder);
	recorder->instance = tracefs_instance_create(name);
	if (!recorder->instance)
		return fail_errno("cannot create a tracing instance");
	recorder->claim =
		tracefs_instance_file_open(recorder->instance, "tracing_on", O_RDONLY | O_CLOEXEC);
	return recorder->claim < 0 ? fail_errno("cannot open the tracing instance") : NULL;
}

static err_t set_up(struct recorder *recorder, struct lowered_events *events, size_t buffer_kb)
{
	SCRATCH(scratch, recorder->arena);
	SCOPED_CHANGE(change);

	TRY(change_begin(scratch, recorder->tracefs, &change));
	private_events_begin(&change, &recorder->own);
	TRY(create_instance(recorder));
	TRY(recorder_switch(recorder, false));
	TRY(write_setting(recorder, "trace_clock", "mono"));
	/* A full buffer turns new hits away, and counts them. */
	TRY(write_setting(recorder, "options/overwrite", "0"));
	/* A new instance inherits these from the top level. Not every kernel has them. */
	sdtprobe_error_free(write_setting(recorder, "options/stacktrace", "0"));
	sdtprobe_error_free(write_setting(recorder, "options/userstacktrace", "0"));
	TRY(size_buffers(recorder, buffer_kb));
	TRY(buffers_open(recorder->arena, recorder->instance, &recorder->buffers));
	return private_events_define(&change, &recorder->own, events);
}

static void close_quietly(void *recorder)
{
	sdtprobe_error_free(recorder_close(recorder));
}

static void free_formats(void *formats)
{
	tep_free(formats);
}

err_t recorder_open(const struct tracefs *tracefs, struct lowered_events *events, size_t buffer_kb,
		    struct recorder **result)
{
	struct arena *arena = tracefs->context->arena;
	struct recorder *recorder = *result =
		arena_make(arena, struct recorder, .tracefs = tracefs, .arena = arena, .claim = -1);

	recorder->formats = tep_alloc();
	if (!recorder->formats)
		out_of_memory();
	arena_defer(arena, free_formats, recorder->formats);
	tep_set_long_size(recorder->formats, sizeof(long));
	arena_defer(arena, close_quietly, recorder);
	return set_up(recorder, events, buffer_kb);
}

err_t recorder_format(struct recorder *recorder, const char *group, const char *name,
		      struct tep_event **format)
{
	SCRATCH(scratch, recorder->arena);
	TEXT(text, scratch);
	int declared = 0;

	TRY(read_file(scratch,
		      text_format(scratch, "%s/events/%s/%s/format", recorder->tracefs->path, group,
				  name),
		      &text));
	*format = NULL;
	tep_parse_format(recorder->formats, format, text.at, text.count, group);
	*format = *format ?: tep_find_event_by_name(recorder->formats, group, name);
	if (!*format)
		return fail(SDTPROBE_EKERNEL, "the format of %s:%s cannot be parsed", group, name);
	/* libtraceevent stops at a field that it cannot parse, so count those in the text. */
	for (const char *field = text.at; (field = strstr(field, "\tfield:")); field++)
		declared++;
	if (declared > (*format)->format.nr_common + (*format)->format.nr_fields)
		say(recorder->tracefs->context, SDTPROBE_WARNING,
		    "some fields of %s:%s are left out, since libtraceevent cannot parse its "
		    "format",
		    group, name);
	return NULL;
}

err_t recorder_follow(struct recorder *recorder, const struct audience *audience)
{
	if (audience->processes.count)
		TRY(write_setting(recorder, "options/event-fork", "1"));
	return filter_for_audience(recorder->tracefs, recorder->name, audience);
}

err_t recorder_enable(struct recorder *recorder, const char *group, const char *name)
{
	struct arena *arena = recorder->arena;
	err_t error, known;

	if (!group && !recorder->own.events.count)
		return NULL;
	if (group)
		set_add(arena, &recorder->existing, name);
	recorder->enabled = group ? text_format(arena, "events/%s/%s/enable", group, name)
				  : text_format(arena, "events/%s/enable", recorder->name);
	error = write_setting(recorder, recorder->enabled, "1");
	known = error ? explain_enabling(errno, name) : NULL;
	if (known)
		sdtprobe_error_free(error);
	return known ?: error;
}

err_t recorder_switch(struct recorder *recorder, bool is_on)
{
	if (is_on)
		recorder->missed_before =
			private_events_missed(&recorder->own, &recorder->existing);
	TRY(write_setting(recorder, "tracing_on", is_on ? "1" : "0"));
	recorder->is_on = is_on;
	if (recorder->buffers)
		buffers_set_live(recorder->buffers, is_on);
	/* With recording off the probes still trap, also in our libc as we read what is left. */
	if (!is_on && recorder->enabled)
		put_at_path(recorder->enable_file, "0");
	return NULL;
}

struct strings recorder_threads(struct arena *arena, const struct recorder *recorder)
{
	return followed_threads(arena, recorder->tracefs, recorder->name);
}

static bool reads_as_on(const struct recorder *recorder, const char *file)
{
	SCRATCH(scratch, recorder->arena);
	const char *state =
		try_read_file(scratch, text_format(scratch, "%s/instances/%s/%s",
						   recorder->tracefs->path, recorder->name, file));

	return state && *state == '1';
}

bool recorder_was_silenced(const struct recorder *recorder)
{
	return recorder->is_on && recorder->enabled &&
	       !(reads_as_on(recorder, "tracing_on") && reads_as_on(recorder, recorder->enabled));
}

bool recorder_next(struct recorder *recorder, struct record *record)
{
	return !recorder->is_closed && buffers_next(recorder->buffers, record);
}

uint64_t recorder_horizon(const struct recorder *recorder)
{
	return recorder->is_closed ? UINT64_MAX : buffers_horizon(recorder->buffers);
}

void recorder_count(struct recorder *recorder, uint64_t *offered, uint64_t *missed)
{
	SCRATCH(scratch, recorder->arena);
	struct buffer_counts counts = count_records(
		scratch, recorder->tracefs, text_format(scratch, "instances/%s", recorder->name));

	*offered = counts.written + counts.dropped;
	*missed = private_events_missed(&recorder->own, &recorder->existing);
	*missed -= MINIMUM(*missed, recorder->missed_before);
}

/* Returns 0 or an errno. What is gone already is no failure. */
static int remove_instance(const struct recorder *recorder)
{
	return rmdir(recorder->folder) && errno != ENOENT ? errno : 0;
}

void recorder_abandon(const struct recorder *recorder)
{
	if (!recorder || recorder->is_closed || !recorder->instance)
		return;
	put_at_path(recorder->enable_file, "0");
	remove_instance(recorder);
	private_events_remove(&recorder->own);
}

/* Measures the other buffers, so that the user can be told if removing the events empties one. */
static void try_measuring(struct arena *arena, const struct tracefs *tracefs,
			  struct buffer_fills *fills)
{
	best_effort(*fills = measure_buffers(arena, tracefs));
}

/*
 * Removes the instance and then the events, and returns 0 or an errno. In the other order the
 * deletion would empty the top-level buffer.
 *
 * It goes ahead even without the lock. The names are this process's own, so the lock only keeps
 * another sdtprobe from taking them for those of a killed trace.
 */
static int tear_down(struct recorder *recorder)
{
	struct lock lock = NO_LOCK;
	struct buffer_fills fills = {};
	int number;

	/* Close our descriptors first, in case it was descriptors that ran out. */
	buffers_close(recorder->buffers);
	tracefs_instance_free(recorder->instance);
	put_at_path(recorder->enable_file, "0");
	lock_take_if_free(recorder->tracefs, &lock);
	close_scoped(&recorder->claim);
	number = remove_instance(recorder);
	try_measuring(recorder->arena, recorder->tracefs, &fills);
	number = private_events_remove(&recorder->own) ?: number;
	lock_release(&lock);
	report_emptied_buffers(recorder->arena, recorder->tracefs, &fills);
	return number;
}

err_t recorder_close(struct recorder *recorder)
{
	if (!recorder || recorder->is_closed || !recorder->instance)
		return NULL;
	recorder->is_closed = true;
	errno = tear_down(recorder);
	return errno ? private_events_left(&recorder->own, errno) : NULL;
}
