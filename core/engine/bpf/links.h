/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The system calls that put a program on probes. Each gives a descriptor, or -1 with errno set, and
 * closing it undoes the call.
 */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

/* BPF_TRACE_UPROBE_MULTI, which the headers of Linux 6.1 lack. */
#define ATTACH_UPROBE_MULTI 48

struct uprobe_batch {
	const char *path;
	const uint64_t *offsets, *semaphores, *cookies;
	size_t count;
	bool is_return;
};

/* These fire in every process. */
int link_uprobes(int program, const struct uprobe_batch *batch);
int link_kprobes(int program, const uint64_t *addresses, const uint64_t *cookies, size_t count,
		 bool is_return);
/* The hits that the kernel passed over, where it counts them. */
uint64_t missed_by_program(int program);
uint64_t missed_by_kprobe_link(int link);

/* Who else gets a copy of a task's perf event. */
enum following {
	FOLLOW_NONE,
	FOLLOW_THREADS,
	FOLLOW_FAMILY,
};

#define EVERY_TASK (-1)

/*
 * A perf event that counts nothing, but has the kernel set the probes of the trace event @id where
 * @task runs. It allocates nothing, so any thread may call it.
 */
int open_perf_event(unsigned int id, pid_t task, enum following following);
bool can_open_perf_event(enum following following);
/* From now on the program runs wherever the event's probes are set, and for whoever set them. */
bool put_program_on_event(int perf_event, int program);
