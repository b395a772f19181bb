// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a trace.dat for --report. libtracecmd crashes on some damaged files, so a child process
 * does the reading, and sends what it finds through a pipe as messages. The parent adds the hits to
 * the tally, and reports a damaged file if the pipe closes before MESSAGE_END.
 */
#include "recording.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"

/*
 * libtracecmd exports these but does not declare them, so another release may lack them. Being
 * weak, they are then NULL.
 */
__attribute__((weak)) const char *tracecmd_get_cpustats(struct tracecmd_input *input);
__attribute__((weak)) const char *tracecmd_get_trace_clock(struct tracecmd_input *input);

enum message_kind {
	MESSAGE_NAME, /* precedes an event's first hit; "group:event" follows it */
	MESSAGE_HIT,
	MESSAGE_UNTIMED, /* a buffer's clock does not count nanoseconds */
	MESSAGE_END,	 /* the whole file has been read */
};

struct message {
	uint64_t number; /* a name's length, a hit's time, or at the end the hits lost */
	int32_t kind, event, tid, cpu;
	uint64_t address; /* for sdtprobe_hit.entry_address */
};

struct sender {
	struct arena *arena;
	FILE *pipe;
	struct map named; /* the ids of the events whose names have been sent */
	uint64_t missed;  /* lost hits, according to the records */
};

static void send_message(struct sender *sender, struct message message)
{
	fwrite(&message, sizeof(message), 1, sender->pipe);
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

static int send_record(struct tracecmd_input *input, struct tep_record *record, int cpu, void *data)
{
	struct tep_handle *formats = tracecmd_get_tep(input);
	struct tep_event *event = tep_find_event_by_record(formats, record);
	struct sender *sender = data;

	/* The kernel says -1 when it knows of a loss but not its size. */
	sender->missed += record->missed_events < 0 ? 1 : record->missed_events;
	if (!event)
		return 0;
	if (set_add_number(sender->arena, &sender->named, event->id)) {
		const char *name = text_format(sender->arena, "%s:%s", event->system, event->name);

		send_message(sender, (struct message){ .kind = MESSAGE_NAME,
						       .number = strlen(name),
						       .event = event->id });
		fputs(name, sender->pipe);
	}
	send_message(sender, (struct message){ record->ts, MESSAGE_HIT, event->id,
					       tep_data_pid(formats, record), cpu,
					       probed_address(event, record) });
	return 0;
}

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

static bool send_recording(struct sender *sender, const char *path)
{
	struct tracecmd_input *top;
	uint64_t lost;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	top = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top)
		return false;
	lost = lost_by_statistics(top);
	/* The index -1 stands for the top-level buffer, and the others are instances. */
	for (int i = -1; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *input =
			i < 0 ? top : tracecmd_buffer_instance_handle(top, i);

		if (!input)
			return false;
		if (clock_counts_ticks(input))
			send_message(sender, (struct message){ .kind = MESSAGE_UNTIMED });
		tracecmd_iterate_events(input, NULL, 0, send_record, sender);
	}
	send_message(sender, (struct message){ .kind = MESSAGE_END,
					       .number = MAXIMUM(lost, sender->missed) });
	return !fflush(sender->pipe);
}

static _Noreturn void run_reader_process(struct arena *arena, const char *path, int fd)
{
	struct sender sender = { .arena = arena, .pipe = fdopen(fd, "w") };

	/* A crash on a damaged file should leave no core dump, and the child must end with us. */
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	_exit(!sender.pipe || !send_recording(&sender, path));
}

static err_t receive_messages(struct arena *arena, FILE *pipe, const char *path,
			      struct recording *recording)
{
	struct message message;
	struct map names = {};

	while (fread(&message, sizeof(message), 1, pipe) == 1) {
		if (message.kind == MESSAGE_END) {
			recording->totals.lost_in_buffer = message.number;
			return NULL;
		}
		recording->is_untimed |= message.kind == MESSAGE_UNTIMED;
		if (message.kind == MESSAGE_NAME) {
			char *name = *map_place_number(arena, &names, message.event) =
				arena_alloc(arena, message.number + 1, 1);

			if (fread(name, 1, message.number, pipe) != message.number)
				break;
		}
		if (message.kind != MESSAGE_HIT)
			continue;
		recording->totals.recorded++;
		TRY(sdtprobe_tally_add(
			recording->tally,
			&(struct sdtprobe_hit){
				.size = sizeof(struct sdtprobe_hit),
				.time_ns = message.number,
				.tid = message.tid,
				.entry_address = message.address,
				.event = map_get_number(&names, message.event),
				.flow = message.tid ? 0 : SDTPROBE_IDLE_FLOW(message.cpu) }));
	}
	return fail(SDTPROBE_EFILE, "%s is not a trace.dat, or it is damaged", path);
}

err_t read_recording(const char *path, struct recording *recording)
{
	SCOPED_ARENA(arena, arena_new());
	SCOPED_FD(fd, -1);
	int ends[2];
	pid_t reader;
	err_t error;
	FILE *pipe;

	TRY(open_regular(OUR_ROOT, path, &fd));
	if (pipe2(ends, 0))
		return fail_errno("cannot read %s", path);
	reader = fork();
	if (!reader)
		run_reader_process(arena, path, ends[1]);
	close(ends[1]);
	pipe = reader < 0 ? NULL : fdopen(ends[0], "r");
	error = pipe ? receive_messages(arena, pipe, path, recording)
		     : fail_errno("cannot read %s", path);
	if (reader > 0) {
		kill(reader, SIGKILL);
		waitpid(reader, NULL, 0);
	}
	if (pipe)
		fclose(pipe);
	else
		close(ends[0]);
	return error;
}
