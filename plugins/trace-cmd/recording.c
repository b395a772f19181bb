// SPDX-License-Identifier: LGPL-2.1-or-later
#include "recording.h"

#include <trace-cmd.h>

#include "base/file.h"
#include "base/map.h"
#include "reader_process.h"

/*
 * libtracecmd exports these but does not declare them, so another release may lack them. Being
 * weak, they are then NULL.
 */
__attribute__((weak)) const char *tracecmd_get_cpustats(struct tracecmd_input *input);
__attribute__((weak)) const char *tracecmd_get_trace_clock(struct tracecmd_input *input);

/* The records of one CPU in one buffer. */
struct stream {
	struct tracecmd_input *input;
	int cpu;
	struct tep_record *next;
};

struct reader_of_file {
	struct trace_file *file;
	struct VEC(struct stream) streams; /* those that have records left */
	struct stream *lent;		   /* whose next record the caller has; or NULL */
	uint64_t missed;		   /* lost hits, according to the records */
};

/*
 * The ring buffer's pages show only some of the losses. trace-cmd also saves each CPU's statistics
 * as text, and this adds up the losses in those.
 */
static uint64_t lost_by_statistics(struct tracecmd_input *input)
{
	static const char *const labels[] = { "overrun:", "dropped events:" };
	const char *statistics = tracecmd_get_cpustats ? tracecmd_get_cpustats(input) : NULL;
	uint64_t lost = 0;

	for (size_t i = 0; statistics && i < ARRAY_SIZE(labels); i++)
		for (const char *at = statistics; (at = strstr(at, labels[i])); at++)
			lost += strtoull(at + strlen(labels[i]), NULL, 10);
	return lost;
}

static bool clock_counts_ticks(struct tracecmd_input *input)
{
	static const char *const clocks[] = { "counter", "x86-tsc", "ppc-tb", "uptime", NULL };

	return tracecmd_get_trace_clock && is_one_of(tracecmd_get_trace_clock(input), clocks);
}

static struct tep_record *next_record(void *data)
{
	struct reader_of_file *reader = data;
	struct stream *oldest = reader->lent;

	if (oldest) {
		tracecmd_free_record(oldest->next);
		oldest->next = tracecmd_read_data(oldest->input, oldest->cpu);
		vec_keep(stream, &reader->streams, stream->next);
	}
	oldest = NULL;
	vec_each(stream, &reader->streams)
		if (!oldest || stream->next->ts < oldest->next->ts)
			oldest = stream;
	reader->lent = oldest;
	if (!oldest)
		return NULL;
	/* The kernel says -1 when it knows of a loss but not its size. */
	reader->missed += oldest->next->missed_events < 0 ? 1 : oldest->next->missed_events;
	reader->file->lost = MAXIMUM(reader->file->lost, reader->missed);
	return oldest->next;
}

static void add_streams(struct arena *arena, struct reader_of_file *reader,
			struct tracecmd_input *input)
{
	struct trace_file *file = reader->file;

	file->is_untimed |= clock_counts_ticks(input);
	for (int cpu = 0; cpu < tep_get_cpus(file->opts.formats); cpu++) {
		struct stream stream = { input, cpu, tracecmd_read_data(input, cpu) };

		if (!stream.next)
			continue;
		if (!reader->streams.count || stream.next->ts < file->start_ns)
			file->start_ns = stream.next->ts;
		vec_push(arena, &reader->streams, stream);
	}
}

static err_t damaged(const char *path)
{
	return fail(SDTPROBE_EFILE, "%s is not a trace.dat, or it is damaged", path);
}

err_t open_trace_dat(struct arena *arena, const char *path, struct trace_file *file)
{
	struct reader_of_file *reader = arena_make(arena, struct reader_of_file, .file = file);
	struct tracecmd_input *top;
	bool has_crashed;
	SCOPED_FD(fd, -1);

	TRY(open_regular(OUR_ROOT, path, &fd));
	TRY(go_on_in_child(&has_crashed));
	tracecmd_set_loglevel(TEP_LOG_NONE);
	top = has_crashed ? NULL : tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top)
		return damaged(path);
	*file = (struct trace_file){ .opts = { sizeof(file->opts), tracecmd_get_tep(top), path,
					       next_record, reader },
				     .lost = lost_by_statistics(top) };
	/* The index -1 stands for the top-level buffer, and the others are instances. */
	for (int i = -1; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *input =
			i < 0 ? top : tracecmd_buffer_instance_handle(top, i);

		if (!input)
			return damaged(path);
		add_streams(arena, reader, input);
	}
	return NULL;
}

/*
 * Returns the address that an entry probe fired at, or the function that a return probe is on.
 * Returns 0 for any other event.
 */
static uint64_t probed_address(struct tep_event *event, const struct tep_record *record)
{
	struct tep_format_field *field =
		tep_find_field(event, "__probe_ip") ?: tep_find_field(event, "__probe_func");
	unsigned long long address = 0;

	if (field && field->offset >= 0 && field->offset <= record->size - field->size)
		tep_read_number_field(field, record->data, &address);
	return address;
}

err_t tally_trace_dat(struct trace_file *file, struct sdtprobe_tally *tally, uint64_t *count)
{
	struct tep_handle *formats = file->opts.formats;
	SCOPED_ARENA(arena, arena_new());
	struct map names = {};

	for (struct tep_record *record; (record = next_record(file->opts.data));) {
		struct tep_event *event = tep_find_event_by_record(formats, record);
		void **name = event ? map_place_number(arena, &names, event->id) : NULL;
		pid_t tid;

		if (!event)
			continue;
		*name = *name ?: (void *)text_format(arena, "%s:%s", event->system, event->name);
		tid = tep_data_pid(formats, record);
		++*count;
		TRY(sdtprobe_tally_add(
			tally, &(struct sdtprobe_hit){
				       .size = sizeof(struct sdtprobe_hit),
				       .time_ns = record->ts,
				       .tid = tid,
				       .entry_address = probed_address(event, record),
				       .event = *name,
				       .flow = tid ? 0 : SDTPROBE_IDLE_FLOW(record->cpu) }));
	}
	return NULL;
}
