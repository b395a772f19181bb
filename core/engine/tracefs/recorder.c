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
#include "engine/tracefs/private_names.h"
#include "engine/tracefs/transaction.h"

/* The default size for each CPU, which is reduced where all together would exceed the second. */
#define DEFAULT_BUFFER_KB ((size_t)16384)
#define ALL_BUFFERS_KB ((size_t)262144)
#define SMALLEST_DEFAULT_KB ((size_t)1024)
/* The kernel's internal errno, which libc has no name for. */
#define ENOTSUPP 524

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
	const char *folder, *enable_file, *events_files[PROBE_KINDS];
	struct events events;
};

/* Writes to a file of the instance. After a failure, errno says why. */
static err_t write_setting(struct recorder *recorder, const char *file, const char *text)
{
	SCRATCH(scratch, recorder->arena);

	errno = tracefs_put(scratch, recorder->tracefs,
			    text_format(scratch, "instances/%s/%s", recorder->name, file), text);
	return errno ? fail_errno("cannot write '%.40s' to %s", text, file) : NULL;
}

/* A size that was asked for must be had. The default is halved until the kernel has the memory. */
static err_t size_buffers(struct recorder *recorder, size_t wanted_kb)
{
	size_t share = ALL_BUFFERS_KB / MAXIMUM(sysconf(_SC_NPROCESSORS_CONF), 1);
	size_t kb = wanted_kb ?: MAXIMUM(MINIMUM(DEFAULT_BUFFER_KB, share), SMALLEST_DEFAULT_KB);

	for (;; kb /= 2) {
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
	const char *name = private_group(arena);

	for (unsigned int n = 1; tracefs_instance_exists(name); n++)
		name = text_format(arena, "%s_%u", private_group(arena), n);
	recorder->name = name;
	recorder->folder = text_format(arena, "%s/instances/%s", recorder->tracefs->path, name);
	recorder->enable_file = text_format(arena, "%s/events/enable", recorder->folder);
	for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
		recorder->events_files[kind] = events_file_path(arena, recorder->tracefs, kind);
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
	clear_abandoned(&change);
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
	vec_each(lowered, events) {
		struct event *event = lowered->event;

		event->group = recorder->name;
		event->name = text_format(recorder->arena, "%s_%s", recorder->name, event->name);
	}
	recorder->events = events_of(recorder->arena, events);
	return add_events(&change, events);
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

err_t recorder_follow(struct recorder *recorder, pid_t pid)
{
	if (!pid)
		return filter_out_self(recorder->tracefs, recorder->name);
	TRY(write_setting(recorder, "options/event-fork", "1"));
	return filter_for_process(recorder->tracefs, recorder->name, pid);
}

/*
 * Sums the misses of our events in kprobe_profile, whose lines are NAME HITS MISSED. It shows no
 * groups, which is why the name of a private event starts with that of its group.
 */
static uint64_t missed_by_kprobes(const struct recorder *recorder)
{
	SCRATCH(scratch, recorder->arena);
	char *text =
		try_read_file(scratch, tracefs_path(scratch, recorder->tracefs, "kprobe_profile"));
	uint64_t missed = 0;

	for (char *line; (line = next_line(&text));) {
		struct strings words = text_split(scratch, line, " ");
		const char *name = words.count == 3 ? words.at[0] : "";
		if (after_prefix(after_prefix(name, recorder->name) ?: "", "_e") ||
		    map_get(&recorder->existing, name))
			missed += strtoull(words.at[2], NULL, 10);
	}
	return missed;
}

err_t recorder_enable(struct recorder *recorder, const char *group, const char *name)
{
	struct arena *arena = recorder->arena;
	err_t error;

	if (!group && !recorder->events.count)
		return NULL;
	if (group)
		set_add(arena, &recorder->existing, name);
	recorder->enabled = group ? text_format(arena, "events/%s/%s/enable", group, name)
				  : text_format(arena, "events/%s/enable", recorder->name);
	error = write_setting(recorder, recorder->enabled, "1");
	if (!error || (errno != ENOTSUPP && errno != EINTR))
		return error;
	sdtprobe_error_free(error);
	return fail(SDTPROBE_EKERNEL, "the kernel will not enable %s: %s", name ?: "the probes",
		    errno == EINTR ? "perf is using it, and a uprobe event cannot serve both"
				   : "it cannot probe one of the instructions");
}

err_t recorder_switch(struct recorder *recorder, bool is_on)
{
	if (is_on)
		recorder->missed_before = missed_by_kprobes(recorder);
	TRY(write_setting(recorder, "tracing_on", is_on ? "1" : "0"));
	recorder->is_on = is_on;
	if (recorder->buffers)
		buffers_set_live(recorder->buffers, is_on);
	return NULL;
}

size_t recorder_survivors(const struct recorder *recorder)
{
	return count_followed(recorder->tracefs, recorder->name);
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

void recorder_count(struct recorder *recorder, uint64_t *offered, uint64_t *missed)
{
	SCRATCH(scratch, recorder->arena);
	struct buffer_counts counts = count_records(
		scratch, recorder->tracefs, text_format(scratch, "instances/%s", recorder->name));

	*offered = counts.written + counts.dropped;
	*missed = missed_by_kprobes(recorder);
	*missed -= MINIMUM(*missed, recorder->missed_before);
}

/* These return 0 or an errno. What is gone already is no failure. */
static int remove_instance(const struct recorder *recorder)
{
	return rmdir(recorder->folder) && errno != ENOENT ? errno : 0;
}

static int remove_events(const struct recorder *recorder)
{
	int last_error = 0;

	vec_each(event, &recorder->events) {
		SCOPED_FD(fd, open(recorder->events_files[kind_of_event(*event)],
				   O_WRONLY | O_APPEND | O_CLOEXEC));
		int number = fd < 0 ? errno : remove_definition(fd, recorder->name, (*event)->name);

		last_error = number && number != ENOENT ? number : last_error;
	}
	return last_error;
}

void recorder_abandon(const struct recorder *recorder)
{
	if (!recorder || recorder->is_closed || !recorder->instance)
		return;
	put_at_path(recorder->enable_file, "0");
	remove_instance(recorder);
	remove_events(recorder);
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
	number = remove_events(recorder) ?: number;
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
	if (!errno)
		return NULL;
	return with_hint(
		fail_errno("cannot remove all of the private instance and events called %s",
			   recorder->name),
		"the next trace or add will try again");
}
