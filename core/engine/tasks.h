/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Who was running, and what they had mapped, at the time of each hit.
 *
 * ftrace records neither, and /proc is gone by the time that a short process's hits are read. So
 * the kernel's own records of forks, names and mappings are taken from perf_event_open(2), and
 * applied in step with the hits.
 */
#pragma once

#include "engine/audience.h"
#include "program/process.h"

/* A process's mappings. Only tasks.c looks inside. */
struct address_space;

/* A thread, as it was at the time that tasks_advance() has reached. */
struct task {
	pid_t pid, tid;
	char comm[16];
	bool is_followed; /* it is, or descends from, one that tasks_open() started with */
	bool has_exited;
	struct address_space *space;
};

struct tasks;

/* How much is kept of the tasks' mappings. */
enum mapping_detail {
	NO_MAPPINGS,
	MAPPED_FILES, /* only which files the followed tasks have had */
	ALL_MAPPINGS, /* also at which addresses, for task_mapping() */
};

/*
 * Starts from what /proc shows of the audience's processes, or if it names none, of all. Without
 * @names_hits it serves only for mappings, since the hits bring their own names.
 */
struct tasks *tasks_open(const struct context *context, const struct audience *audience,
			 enum mapping_detail detail, bool names_hits);
/* Applies the records up to @time_ns, which must not be earlier than in the call before. */
void tasks_advance(struct tasks *tasks, uint64_t time_ns);
/* Never NULL. A thread that is not known is read from /proc, or else is called "<...>". */
const struct task *tasks_find(struct tasks *tasks, pid_t tid);

struct mapped_file {
	struct mapping mapping;
	const char *build_id; /* or NULL */
};

/* The file that the task has mapped at @address, or NULL. */
const struct mapped_file *task_mapping(struct tasks *tasks, const struct task *task,
				       uint64_t address);

/*
 * One mapping of each file of code that a followed task has had, or NULL if some may be missing.
 * With every process followed, those from before the start are left out.
 */
const struct mappings *tasks_mapped_files(const struct tasks *tasks);
