/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * For tasks.c: the kernel's reports of forks, execs, renames, mappings and exits, from all CPUs, in
 * time order. perf calls these "side-band" records, as they come beside the samples.
 */
#pragma once

#include "engine/tasks.h"

enum task_change_kind {
	TASK_FORK,
	TASK_EXEC,
	TASK_RENAME,
	TASK_MAP, /* a file was mapped as code */
	TASK_EXIT,
	TASK_GAP, /* records may have been lost, so what is known of tasks may be stale */
};

/* One record. Its strings are valid until the next call of sideband_next(). */
struct task_change {
	enum task_change_kind kind;
	pid_t pid, tid, parent_tid; /* parent_tid is for TASK_FORK and TASK_EXIT */
	const char *comm;	    /* for TASK_EXEC and TASK_RENAME */
	struct mapped_file file;    /* for TASK_MAP */
};

struct sideband;

/* Starts recording, for every process, until @arena ends. */
err_t sideband_open(struct arena *arena, enum mapping_detail detail, struct sideband **sideband);
/* Takes the oldest record. False if there is none up to @until_ns, by the kernel's clock. */
bool sideband_next(struct sideband *sideband, uint64_t until_ns, struct task_change *change);
