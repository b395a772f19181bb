// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel keeps a ring buffer for each CPU. Each is in time order, but a thread may enter a
 * function on one CPU and return on another, so the buffers have to be merged while they are still
 * being written. Taking the oldest of the records at hand is not enough:
 *
 *	CPU 0   has records from the times 100 and 390
 *	CPU 1   is found empty at 400; it has stamped a record 380, but not committed it
 *
 * Giving out 390 now would put it before 380. So finding a CPU empty proves only that it has
 * nothing older than the time of looking less a margin, RECORDER_MARGIN_NS. That time is the
 * horizon. With a margin of 200 it is 200 here: 100 is given out, and 390 waits.
 *
 * Records up to the horizon are given out oldest first. When none is left, a new horizon is set and
 * the empty CPUs are read again, in that order. Once tracing is off nothing more can appear, and
 * the horizon is the end of time.
 *
 * Only one page for each CPU is held here. The kernel's buffers are the queue, so memory stays
 * bounded, and what a slow reader loses is counted there.
 */
#include "engine/tracefs/buffers.h"

#include <kbuffer.h>

#include <tracefs.h>
#include <unistd.h>

#include "base/clock.h"

#define SETTLE_US 2000

struct cpu_buffer {
	struct tracefs_cpu *file;
	struct kbuffer *parser;
	void *page;
	void *next; /* its oldest record, or NULL */
	unsigned long long time_ns;
};

struct buffers {
	struct VEC(struct cpu_buffer) cpus;
	struct cpu_buffer *last_returned; /* whose record the caller is still using */
	uint64_t horizon_ns;		  /* no empty CPU has anything older */
	int64_t clock_offset_ns;
	bool is_live;
};

err_t buffers_open(struct arena *arena, struct tracefs_instance *instance, struct buffers **result)
{
	struct buffers *buffers = *result = arena_alloc(arena, 1, sizeof(*buffers));
	char *folder = tracefs_instance_get_file(instance, "per_cpu");
	struct strings names;

	if (!folder)
		out_of_memory();
	arena_defer(arena, free, folder);
	buffers->clock_offset_ns = time_namespace_offset_ns(arena);
	names = list_folder(arena, folder);
	vec_each(name, &names) {
		struct cpu_buffer *cpu;

		vec_push(arena, &buffers->cpus, (struct cpu_buffer){});
		cpu = vec_last(&buffers->cpus);
		cpu->file = tracefs_cpu_open(instance, (int)strtol(*name + strlen("cpu"), NULL, 10),
					     true);
		if (!cpu->file) {
			bail_out_if_exhausted();
			return fail_errno("cannot open the trace buffer of %s", *name);
		}
		cpu->page = arena_alloc(arena, 1, tracefs_cpu_read_size(cpu->file));
		cpu->parser = kbuffer_alloc(sizeof(long) == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
					    HOST_IS_BIG_ENDIAN ? KBUFFER_ENDIAN_BIG
							       : KBUFFER_ENDIAN_LITTLE);
		if (!cpu->parser)
			out_of_memory();
	}
	return NULL;
}

void buffers_close(struct buffers *buffers)
{
	if (!buffers)
		return;
	vec_each(cpu, &buffers->cpus) {
		tracefs_cpu_close(cpu->file);
		kbuffer_free(cpu->parser);
	}
	buffers->cpus.count = 0;
}

void buffers_set_live(struct buffers *buffers, bool is_live)
{
	/* Writers that began before the switch get a moment to finish. */
	if (buffers->is_live && !is_live)
		usleep(SETTLE_US);
	buffers->is_live = is_live;
	buffers->horizon_ns = 0;
}

static uint64_t horizon_now(const struct buffers *buffers)
{
	return buffers->is_live ? kernel_ns_ago(buffers->clock_offset_ns, RECORDER_MARGIN_NS)
				: UINT64_MAX;
}

/* If the CPU's page is used up, reads pages until one has a record or there are no more. */
static void refill(struct cpu_buffer *cpu)
{
	while (!cpu->next && tracefs_cpu_read(cpu->file, cpu->page, true) > 0) {
		kbuffer_load_subbuffer(cpu->parser, cpu->page);
		cpu->next = kbuffer_read_event(cpu->parser, &cpu->time_ns);
	}
}

/* The CPU with the oldest record, unless that is past the horizon. */
static struct cpu_buffer *oldest_ready(struct buffers *buffers)
{
	struct cpu_buffer *oldest = NULL;

	vec_each(cpu, &buffers->cpus)
		if (cpu->next && (!oldest || cpu->time_ns < oldest->time_ns))
			oldest = cpu;
	return oldest && oldest->time_ns <= buffers->horizon_ns ? oldest : NULL;
}

bool buffers_next(struct buffers *buffers, struct record *record)
{
	struct cpu_buffer *cpu = buffers->last_returned;

	/* Only now may that CPU move on: reading a page overwrites the caller's record. */
	if (cpu) {
		cpu->next = kbuffer_next_event(cpu->parser, &cpu->time_ns);
		refill(cpu);
	}
	cpu = oldest_ready(buffers);
	if (!cpu) {
		buffers->horizon_ns = horizon_now(buffers);
		vec_each(each, &buffers->cpus)
			refill(each);
		cpu = oldest_ready(buffers);
	}
	buffers->last_returned = cpu;
	if (cpu)
		*record = (struct record){ cpu->time_ns, cpu->next, kbuffer_event_size(cpu->parser),
					   cpu - buffers->cpus.at };
	return cpu;
}

uint64_t buffers_horizon(const struct buffers *buffers)
{
	return buffers->horizon_ns;
}
